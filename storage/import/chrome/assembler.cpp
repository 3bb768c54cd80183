#include "storage/import/chrome/assembler.h"

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "storage/import/chrome/dialects.h"
#include "storage/model/saved_tables.h"

namespace warpsight::chrome {
namespace {

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

}  // namespace

void Assembler::add(const EventParser& parser) {
  vocabulary_ = &parser.vocabulary();
  translation_ = &translations_[vocabulary_];
  if (translation_->generation != vocabulary_->generation)
    *translation_ = {vocabulary_->generation};
  translation_->symbols.resize(vocabulary_->symbols.decoded.size());
  translation_->threads.resize(vocabulary_->threads.decoded.size());
  translation_->arg_sets.resize(vocabulary_->arg_sets.decoded.size());
  for (const ParsedEvent& event : parser.events()) add_event(event);
}

void Assembler::finish() {
  slices_.finish(builder_);
  flows_.finish(builder_);
}

void Assembler::add_event(const ParsedEvent& event) {
  Diagnostics& diagnostics = builder_.run().diagnostics;
  if (event.phase == 'M') return add_metadata(event);
  // Object lifetimes, memory dumps, contexts and clock markers have no place on a timeline.
  if (event.phase != 'X' && contains("NODvV()c=", {&event.phase, 1})) return;
  if (!event.start)
    return diagnostics.add(DiagnosticCode::Dropped, "Events have no readable time (ts)",
                           name_of(event));
  switch (event.phase) {
    case 'X':
    case 'B':
    case 'E':
      return add_slice(event);
    case 'i':
    case 'I':
    case 'R':
    case 'P':
      return builder_.add(record_of(event, kInstant));
    case 'n':
    case 'T':
    case 'p':
      return builder_.add(record_of(event, kInstant | kAsync));
    case 'b':
    case 'e':
    case 'S':
    case 'F':
      return add_async(event);
    case 's':
      return add_flow_point(event, FlowChains::Step::Start);
    case 't':
      return add_flow_point(event, FlowChains::Step::Middle);
    case 'f':
      return add_flow_point(event, FlowChains::Step::End);
    case 'C':
      return add_counter(event);
    default:
      diagnostics.add(DiagnosticCode::Dropped, "Events have no known phase (ph)", name_of(event));
  }
}

void Assembler::add_slice(const ParsedEvent& event) {
  if (event.flow_in)
    add_flow_point(event, event.flow_out ? FlowChains::Step::Middle : FlowChains::Step::End);
  if (event.flow_out && !event.flow_in) add_flow_point(event, FlowChains::Step::Start);
  if (event.phase == 'X') return builder_.add(record_of(event, event.duration ? 0 : kUnclosed));
  const EventRecord record = record_of(event);
  const std::string key = std::to_string(index_of(record.thread));
  event.phase == 'B' ? slices_.begin(key, record) : slices_.end(key, record);
}

void Assembler::add_async(const ParsedEvent& event) {
  const std::string key = id_key(event, event.phase == 'S' || event.phase == 'F');
  const EventRecord record = record_of(event, kAsync);
  event.phase == 'b' || event.phase == 'S' ? slices_.begin(key, record) : slices_.end(key, record);
}

void Assembler::add_flow_point(const ParsedEvent& event, FlowChains::Step step) {
  if (!builder_.wants_moment(*event.start)) return;
  const bool on_slice = event.flow_in || event.flow_out;
  flows_.add(on_slice ? std::string(event.id) : id_key(event, true),
             {{thread_of(event), *event.start},
              symbol_of(event).id,
              step,
              event.phase == 'f' && !event.binds_enclosing});
}

void Assembler::add_counter(const ParsedEvent& event) {
  const ProcessId process = builder_.thread(thread_of(event)).process;
  std::string name = name_of(event);
  if (!event.id.empty()) name.append(" ").append(event.id);
  for (const JsonMember& series : json_members(event.args_json)) {
    if (const auto value = parse_real(json_unquote(series.json))) {
      builder_.add_sample(process, name, series.key, {*event.start, *value});
    } else {
      builder_.run().diagnostics.add(DiagnosticCode::Dropped, "Counter samples are not numbers",
                                     name);
    }
  }
}

void Assembler::add_metadata(const ParsedEvent& event) {
  const std::vector<JsonMember> args = json_members(event.args_json);
  const auto text = [&](std::string_view key) {
    return std::string(trim(find_member(args, key).value_or("")));
  };
  const auto process = [&]() -> Process& {
    return builder_.process(builder_.process_id(vocabulary_->threads.decoded[event.thread].first));
  };
  const std::string& name = name_of(event);
  if (ExportedLists::reads(name)) return exported_.add(name, thread_of(event), args);
  if (name == "process_name") process().name = text("name");
  if (name == "process_labels") process().labels = text("labels");
  if (name == "process_sort_index")
    process().sort_index = parse_scaled(text("sort_index"), 0).value_or(0);
  const auto& [pid, tid] = vocabulary_->threads.decoded[event.thread];
  if (name == kLaneEvent) {
    lanes_[{pid, tid}] =
        builder_.thread_id(builder_.process_id(pid), find_member(args, "tid").value_or(tid));
  }
  if (lanes_.contains({pid, tid})) return;  // Its name is for other viewers.
  if (name == "thread_name") builder_.thread(thread_of(event)).name = text("name");
  if (name == "thread_sort_index")
    builder_.thread(thread_of(event)).sort_index = parse_scaled(text("sort_index"), 0).value_or(0);
}

EventRecord Assembler::record_of(const ParsedEvent& event, std::uint8_t flags) {
  const KnownSymbol symbol = symbol_of(event);
  EventRecord record{.thread = thread_of(event),
                     .symbol = symbol.id,
                     .start = *event.start,
                     .duration = event.phase == 'X' ? event.duration.value_or(0) : 0,
                     .flags = static_cast<std::uint8_t>(flags | symbol.flags),
                     .correlation = event.correlation};
  // The end of a slice adds its arguments to those of its beginning, wherever that lies.
  const bool is_end = event.phase == 'E' || event.phase == 'e' || event.phase == 'F';
  if (!is_end && !builder_.wants(record)) return record;
  std::optional<ArgSetId>& set = translation_->arg_sets[event.arg_set];
  if (!set) set = builder_.args().intern_set(vocabulary_->arg_sets.decoded[event.arg_set]);
  record.args = builder_.args().add(*set, event.own_values.span());
  if (symbol.lacks_kinds) record.symbol = symbol_with_kinds(symbol.id, record.args);
  return record;
}

Assembler::KnownSymbol Assembler::symbol_of(const ParsedEvent& event) {
  std::optional<KnownSymbol>& known = translation_->symbols[event.symbol];
  if (!known) {
    const auto& [name, category] = vocabulary_->symbols.decoded[event.symbol];
    const Kind kind = kind_of_category(category, name);
    known = {builder_.symbol_id(name, category, kind),
             is_profiler_mark(category, name) ? kProfilerMark : std::uint8_t{0},
             lacks_kinds(name, kind)};
  }
  return *known;
}

SymbolId Assembler::symbol_with_kinds(SymbolId bare, ArgsId args) {
  const Timeline& timeline = builder_.unfinished();
  const auto [entry, is_new] =
      symbols_with_kinds_.try_emplace({bare, timeline.args.set_of(args)}, bare);
  if (!is_new) return entry->second;
  const Symbol symbol = timeline.symbols[index_of(bare)];
  if (const auto name = name_with_kinds(symbol.kind, timeline.args.members(args)))
    entry->second =
        builder_.symbol_id(*name, std::string(timeline.strings[symbol.category]), symbol.kind);
  return entry->second;
}

ThreadId Assembler::thread_of(const ParsedEvent& event) {
  std::optional<ThreadId>& known = translation_->threads[event.thread];
  if (!known) {
    const auto& [pid, tid] = vocabulary_->threads.decoded[event.thread];
    std::string_view key = tid;
    if (key.starts_with("stream ") && parse_integer(key.substr(7))) key.remove_prefix(7);
    const auto lane = lanes_.find({pid, tid});
    known = lane != lanes_.end() ? lane->second : builder_.thread_id(builder_.process_id(pid), key);
  }
  return *known;
}

const std::string& Assembler::name_of(const ParsedEvent& event) const {
  return vocabulary_->symbols.decoded[event.symbol].first;
}

std::string Assembler::id_key(const ParsedEvent& event, bool with_name) const {
  const auto& [name, category] = vocabulary_->symbols.decoded[event.symbol];
  std::string key = category + '\0';
  if (with_name) key += name;
  key += '\0';
  if (event.local_id) key += vocabulary_->threads.decoded[event.thread].first;
  key += '\0';
  return key.append(event.id);
}

}  // namespace warpsight::chrome
