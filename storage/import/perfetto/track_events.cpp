#include "storage/import/perfetto/track_events.h"

#include <algorithm>

#include "storage/import/chrome/dialects.h"
#include "storage/import/core/device_names.h"
#include "storage/import/rocm/rocm_builder.h"

namespace warpsight::perfetto {
namespace {

enum TrackEventField {
  kCategoryIds = 3,
  kAnnotations,
  kLegacyEvent = 6,
  kType = 9,
  kEventNameId,
  kTrackUuid,
  kExtraCounters,
  kAbsoluteMicroseconds = 16,
  kCategories = 22,
  kEventName,
  kCounterValue = 30,
  kDoubleCounterValue = 44,
  kExtraDoubleCounters = 46,
  kFlowIds,
  kTerminatingFlowIds,
  kCallStack = 55,
  kCallStackId,
};

// These decide where an event lies, so events that differ in them share no form.
bool tells_the_place(std::string_view name) {
  return name == "device" || name == "stream" || name == "context" || name == "agent" ||
         name == "src_agent" || name == "dst_agent" || name == "stream_ID" || name == "queue";
}

Kind kind_in_rocprof(std::string_view category) {
  if (category == "kernel_dispatch") return Kind::Kernel;
  if (category == "memory_copy") return Kind::Memcpy;
  if (category == "marker_api") return Kind::Range;
  return category.ends_with("_api") ? Kind::Api : Kind::Other;
}

MaybeNanos from_microseconds(std::int64_t time) {
  return time >= 0 && time <= kMaxTime / 1000 ? MaybeNanos(time * 1000) : std::nullopt;
}

}  // namespace

using protobuf::Field;

[[gnu::flatten]] TrackEventReader::Event TrackEventReader::parse(std::string_view message,
                                                                 const Sequence& sequence) {
  Event event{.track = sequence.default_track};
  annotations_.clear();
  const auto note = [this](std::string_view what) {
    gpu_.run().diagnostics.add(DiagnosticCode::Note, what);
  };
  protobuf::for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case kType:
        event.type = field.value <= 4 ? static_cast<Type>(field.value) : Type::Unknown;
        break;
      case kTrackUuid:
        event.track = field.value;
        break;
      case kEventNameId:
      case kEventName:
        event.name = field;
        break;
      case kCategoryIds:
      case kCategories:
        if (event.category.number == 0) event.category = field;
        break;
      case kAnnotations:
        annotations_.emplace_back(field.bytes, sequence);
        break;
      case kCounterValue:
      case kDoubleCounterValue:
        event.value =
            field.number == kCounterValue ? static_cast<double>(field.integer()) : field.real();
        break;
      case kFlowIds:
      case kTerminatingFlowIds:
        event.has_flows = true;
        break;
      case kAbsoluteMicroseconds:
        event.time = from_microseconds(field.integer());
        break;
      case kLegacyEvent:
        parse_legacy(field.bytes, event);
        break;
      case kExtraCounters:
      case kExtraDoubleCounters:
        note("Counters that come with slices, such as a thread's CPU time, are not read");
        break;
      case kCallStack:
      case kCallStackId:
        note("The call stacks of slices are not read");
        break;
      default:
        break;
    }
  });
  return event;
}

// Chrome gives some events the phases of its JSON.
void TrackEventReader::parse_legacy(std::string_view message, Event& event) {
  enum { kPhase = 2, kDuration };
  const std::uint64_t phase = protobuf::field_of(message, kPhase).value;
  if (phase == 'B') event.type = Type::Begin;
  if (phase == 'E') event.type = Type::End;
  if (phase == 'I' || phase == 'i' || phase == 'R' || phase == 'n') event.type = Type::Instant;
  if (phase == 'X') event.type = Type::Complete;
  event.duration = from_microseconds(protobuf::field_of(message, kDuration).integer()).value_or(-1);
}

void TrackEventReader::read(std::string_view message, Sequence& sequence, MaybeNanos time) {
  Event event = parse(message, sequence);
  if (!event.time) event.time = time;
  if (!event.time || event.type == Type::Unknown) {
    return gpu_.run().diagnostics.add(DiagnosticCode::Dropped,
                                      event.time ? "Track events are of a type that is not read"
                                                 : "Events have no time on a known clock");
  }
  TrackEvents& track = tracks_.events(event.track);
  if (event.type == Type::Counter) return track.samples.push_back({*event.time, event.value});
  if (event.type == Type::End) {
    return track.ends.push_back({*event.time,
                                 annotations_.empty() ? kNoArgs : record_of(event, sequence).args,
                                 static_cast<std::uint32_t>(track.begins.size())});
  }
  EventRecord record = record_of(event, sequence);
  // The arrows of launches only repeat their correlation ids.
  if (event.has_flows && !has_correlation_) add_flow_points(message, record, track);
  record.flags = event.type == Type::Begin ? kUnclosed : event.type == Type::Instant ? kInstant : 0;
  if (event.type == Type::Complete) record.duration = event.duration;
  (event.type == Type::Begin ? track.begins : track.whole).push_back(record);
}

void TrackEventReader::add_flow_points(std::string_view message, const EventRecord& record,
                                       TrackEvents& track) {
  const SymbolId symbol = gpu_.builder().symbol_id("flow", "", Kind::Other);
  protobuf::for_each_field(message, [&](const Field& field) {
    if (field.number != kFlowIds && field.number != kTerminatingFlowIds) return;
    TrackEvents::FlowPoint point{field.value, record.start, symbol,
                                 field.number == kTerminatingFlowIds};
    if (field.bytes.data() == nullptr) track.flow_points.push_back(point);
    for (std::size_t at = 0; at + sizeof point.id <= field.bytes.size(); at += sizeof point.id) {
      std::memcpy(&point.id, field.bytes.data() + at, sizeof point.id);
      track.flow_points.push_back(point);
    }
  });
}

// Puts the correlation id first, and drops the times that rocprofv3 repeats as arguments.
void TrackEventReader::sort_annotations() {
  const auto id = std::ranges::find_if(annotations_, [](const Annotation& each) {
    return each.integer && (each.name == "correlation" || each.name == "corr_id");
  });
  has_correlation_ = id != annotations_.end();
  if (!has_correlation_) return;
  std::rotate(annotations_.begin(), id, id + 1);
  if (annotations_[0].name != "corr_id") return;
  std::erase_if(annotations_, [](const Annotation& each) {
    return each.name == "begin_ns" || each.name == "end_ns" || each.name == "delta_ns";
  });
}

[[gnu::flatten]] EventRecord TrackEventReader::record_of(const Event& event, Sequence& sequence) {
  sort_annotations();
  key_.clear();
  for (const Field* field : {&event.name, &event.category}) {
    key_.add(field->value << 8 | field->number);
    key_.add(field->bytes);
  }
  for (const Annotation& annotation : annotations_) {
    const bool is_id = annotation.integer && !tells_the_place(annotation.name);
    key_.add(is_id ? annotation.name : "");
    is_id ? key_.add_id(*annotation.integer) : key_.add(annotation.bytes);
  }
  if (sequence.forms.size() >= protobuf::kMostKeys) sequence.forms.clear();
  const EventForm& form =
      sequence.forms.get(key_.bytes(), [&] { return form_of(event, sequence); });
  return {
      .thread = form.stream.value_or(TrackEvents::kOnTrack),
      .symbol = form.symbol,
      .start = *event.time,
      .args = gpu_.builder().args().add(form.args, key_.own().span()),
      .correlation = has_correlation_ ? static_cast<std::uint64_t>(*annotations_[0].integer) : 0};
}

const Annotation* TrackEventReader::find(std::string_view name) const {
  const auto found = std::ranges::find(annotations_, name, &Annotation::name);
  return found == annotations_.end() ? nullptr : &*found;
}

std::optional<StreamArgs> TrackEventReader::place_on_gpu(Kind kind, std::string_view name) const {
  if (!is_gpu_work(kind) && kind != Kind::Sync) return std::nullopt;
  // rocprofv3 gives an agent as its number, or as "Agent-2".
  const auto number = [this](std::initializer_list<std::string_view> names) -> MaybeInteger {
    for (const std::string_view each : names) {
      if (const Annotation* found = find(each))
        return found->integer ? found->integer : number_after(found->text, "-");
    }
    return std::nullopt;
  };
  return StreamArgs{
      number({"device", "agent", name.ends_with("HtoD") ? "dst_agent" : "src_agent"}).value_or(0),
      number({"context"}), number({"stream", "stream_ID", "queue"})};
}

[[gnu::noinline]] EventForm TrackEventReader::form_of(const Event& event,
                                                      const Sequence& sequence) {
  const auto text_of = [&](const Field& field, std::uint32_t id_field,
                           Interned table) -> std::string {
    if (field.number != id_field) return std::string(field.bytes);
    std::optional<std::string_view> text;
    protobuf::for_each_varint(field, [&](std::uint64_t id) {
      if (!text) text = sequence.text(table, id);
    });
    if (!text)
      gpu_.run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the file");
    return std::string(text.value_or("(no name)"));
  };
  std::string name = text_of(event.name, kEventNameId, Interned::EventNames);
  const std::string category = text_of(event.category, kCategoryIds, Interned::Categories);
  const bool from_rocprof = find("corr_id") != nullptr;
  Kind kind = from_rocprof ? kind_in_rocprof(category) : chrome::kind_of_category(category, name);
  if (find("cuda_sync_kind") != nullptr) kind = Kind::Sync;
  if (from_rocprof)
    name =
        kind == Kind::Memcpy ? rocm::copy_name(name) : std::string(without_descriptor_suffix(name));

  ArgsWriter args;
  for (const Annotation& annotation : annotations_) {
    const bool is_correlation = has_correlation_ && &annotation == annotations_.data();
    const std::string key =
        valid_utf8(is_correlation                    ? arg_key(&ApiCallArgs::correlation)
                   : annotation.name == "copy_bytes" ? arg_key(&TransferArgs::bytes)
                                                     : annotation.name);
    annotation.integer && !tells_the_place(annotation.name)
        ? args.id(key, *annotation.integer)
        : args.json(key, annotation.json(sequence));
  }
  EventForm form{gpu_.builder().symbol_id(name, category, kind)};
  if (const std::optional<StreamArgs> place = place_on_gpu(kind, name)) {
    form.stream = gpu_.stream(0, *place);
    if (from_rocprof) append_args(args, *place);
  }
  form.args = gpu_.builder().arguments(args).set;
  return form;
}

}  // namespace warpsight::perfetto
