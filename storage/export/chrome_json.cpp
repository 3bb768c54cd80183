#include "storage/export/chrome_json.h"

#include <array>
#include <charconv>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/text.h"
#include "storage/export/slice_lanes.h"
#include "storage/model/replay.h"
#include "storage/model/saved_diagnostics.h"
#include "storage/model/saved_tables.h"

namespace warpsight {
namespace {

std::string microseconds(Nanos time) {
  const Nanos size = time < 0 ? -time : time;
  return std::string(time < 0 ? "-" : "") + std::to_string(size / 1000) + "." +
         std::to_string(1000 + size % 1000).substr(1);
}

std::string number_or_text(const std::string& key) {
  const auto number = parse_integer(key);
  return number && std::to_string(*number) == key ? key : json_quote(key);
}

std::string_view category_of(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> kCategories = {"kernel",
                                                                       "gpu_memcpy",
                                                                       "gpu_memset",
                                                                       "cuda_runtime",
                                                                       "cpu_op",
                                                                       "user_annotation",
                                                                       "gpu_user_annotation",
                                                                       "python_function",
                                                                       "cuda_sync",
                                                                       "overhead",
                                                                       ""};
  return kCategories[index_of(kind)];
}

// Viewers read times as doubles, in which microseconds since 1970 lose their last digits. The base
// takes the whole days but one, so that the ranks of a job still share it, and a time of 0 still
// means none.
Nanos base_time_of(const Timeline& timeline) {
  constexpr Nanos kDay = Nanos{86'400} * 1'000'000'000;
  const Nanos first = timeline.origin - timeline.clock_base;
  if (first + timeline.wall < kExactInDouble || first < 2 * kDay) return timeline.clock_base;
  return std::min(timeline.clock_base + (first / kDay - 1) * kDay, kMaxTime);
}

// The replayed ops of a timeline, with those that all replays of a graph share stored once.
struct ReplayedCalls {
  explicit ReplayedCalls(const Timeline& timeline) {
    std::map<std::tuple<CallIndex, std::size_t, SymbolId, ArgSetId>, CallIndex> known;
    for (const EventId event : timeline.all_events()) {
      if (!is_replayed(timeline, event)) continue;
      const EventId parent = timeline.parent(event);
      const CallIndex outer = is_replayed(timeline, parent) ? of_event.at(parent) : kNoCall;
      const ArgsId args = timeline.events.args[event];
      const auto [entry, is_new] =
          known.try_emplace({outer, index_of(event) - index_of(launch_of(timeline, event)),
                             timeline.events.symbol[event], timeline.args.set_of(args)},
                            static_cast<CallIndex>(calls.size()));
      if (is_new) {
        calls.push_back({std::string(timeline.name(event)), timeline.kind(event), outer,
                         timeline.args.json(args)});
      }
      of_event[event] = entry->second;
    }
  }

  std::vector<CapturedCall> calls;
  std::unordered_map<EventId, CallIndex> of_event;
};

class Writer {
 public:
  Writer(const Run& run, const std::function<void(std::string_view)>& write)
      : run_(run),
        timeline_(*run.timeline),
        write_(write),
        from_pytorch_(run.format == "pytorch-trace"),
        base_time_(base_time_of(timeline_)),
        lanes_(slice_lanes(timeline_, timeline_.origin - base_time_)),
        replayed_(timeline_) {
    for (const Symbol& symbol : timeline_.symbols) {
      std::string_view category = timeline_.strings[symbol.category];
      if (symbol.kind != Kind::Other && (!from_pytorch_ || category.empty()))
        category = category_of(symbol.kind);
      symbols_.push_back("\"cat\":" + json_quote(category) +
                         ",\"name\":" + json_quote(timeline_.strings[symbol.name]));
    }
    for (const Thread& thread : timeline_.threads) {
      threads_.push_back({pid(thread.process) + ",\"tid\":" + number_or_text(thread.key)});
    }
  }

  void write_all(Progress& progress) {
    write_header();
    write_names();
    write_lanes();
    for (const Track& track : timeline_.tracks) {
      for (const EventId event : track.events) {
        if (index_of(event) % 65536 == 0)
          progress.advance(static_cast<double>(index_of(event)) /
                           static_cast<double>(timeline_.size()));
        if (!is_replayed(timeline_, event)) write_event(event, track);
      }
    }
    for (const Flow& flow : timeline_.flows) {
      write_arrow("\"cat\":\"flow\",\"name\":" + json_quote(timeline_.strings[flow.name]),
                  flow.from, flow.to);
    }
    write_counters();
    write_stack_lists();
    write_dependencies();
    write_(out_ + "\n]}\n");
  }

 private:
  std::string pid(ProcessId process) const {
    return "\"pid\":" + number_or_text(timeline_.processes[index_of(process)].key);
  }
  std::string ts(Nanos offset) const {
    return "\"ts\":" + microseconds(timeline_.origin - base_time_ + offset);
  }
  const std::string& pid_and_tid(EventId event, const Track& track) const {
    return threads_[index_of(track.thread)][lanes_[index_of(event)]];
  }

  void element(std::string_view phase, std::initializer_list<std::string_view> members) {
    out_.append(is_first_ ? "\n" : ",\n").append(R"({"ph":")").append(phase).append("\"");
    is_first_ = false;
    for (const std::string_view member : members) {
      if (!member.empty()) out_.append(",").append(member);
    }
    out_ += '}';
    if (out_.size() < (1 << 18)) return;
    write_(out_);
    out_.clear();
  }

  void write_header() {
    std::vector<JsonMember> members = run_.metadata;
    if (run_.rank && !find_member(members, "distributedInfo")) {
      members.push_back({"distributedInfo", "{\"rank\":" + std::to_string(*run_.rank) + "}"});
    }
    if (!run_.diagnostics.all().empty())
      members.push_back({std::string(kDiagnosticsKey), diagnostics_json(run_.diagnostics)});
    for (JsonMember& table : tables_as_members(run_)) members.push_back(std::move(table));
    if (!replayed_.calls.empty())
      members.push_back({std::string(kCapturedCallsKey), captured_calls_json(replayed_.calls)});
    std::string devices;
    for (const Device& device : run_.devices) {
      std::vector<JsonMember> properties = json_members(device.properties);
      if (!find_member(properties, "id"))
        properties.push_back({"id", std::to_string(device.index)});
      if (!find_member(properties, "name")) properties.push_back({"name", json_quote(device.name)});
      devices.append(devices.empty() ? "" : ",").append(json_object(properties));
    }
    members.push_back({"deviceProperties", "[" + devices + "]"});
    members.push_back({"baseTimeNanoseconds", std::to_string(base_time_)});
    members.push_back({"traceEvents", "["});
    out_ = json_object(members);
    out_.pop_back();
  }

  void metadata(const std::string& where, std::string_view name, const char* key,
                const std::string& json) {
    element("M", {"\"name\":" + json_quote(name), where, "\"args\":" + json_object({{key, json}})});
  }

  void write_names() {
    const auto unless_blank = [this](const std::string& where, const char* name, const char* key,
                                     const std::string& json) {
      if (json != "\"\"" && json != "0") metadata(where, name, key, json);
    };
    for (std::size_t i = 0; i < timeline_.processes.size(); ++i) {
      const Process& process = timeline_.processes[i];
      const std::string where = pid(id_at<ProcessId>(i));
      unless_blank(where, "process_name", "name", json_quote(process.name));
      unless_blank(where, "process_labels", "labels", json_quote(process.labels));
      unless_blank(where, "process_sort_index", "sort_index", std::to_string(process.sort_index));
    }
    for (std::size_t i = 0; i < timeline_.threads.size(); ++i) {
      unless_blank(threads_[i][0], "thread_name", "name", json_quote(timeline_.threads[i].name));
      unless_blank(threads_[i][0], "thread_sort_index", "sort_index",
                   std::to_string(timeline_.threads[i].sort_index));
    }
  }

  // Each further lane is a thread of its own, with an id that no real one has.
  void write_lanes() {
    std::set<std::string_view> taken;
    for (const Thread& thread : timeline_.threads) taken.insert(thread.key);
    std::int64_t tid = 1'000'000'000;
    for (const Track& track : timeline_.tracks) {
      const Thread& thread = timeline_.thread(track);
      std::vector<std::string>& lanes = threads_[index_of(track.thread)];
      std::size_t last_lane = 0;
      for (const EventId event : track.events)
        last_lane = std::max<std::size_t>(last_lane, lanes_[index_of(event)]);
      while (lanes.size() <= last_lane) {
        if (taken.contains(std::to_string(++tid))) continue;
        const std::string& where =
            lanes.emplace_back(pid(thread.process) + ",\"tid\":" + std::to_string(tid));
        const std::string& name = thread.name.empty() ? thread.key : thread.name;
        metadata(where, kLaneEvent, "tid", json_quote(thread.key));
        metadata(where, "thread_name", "name", json_quote(name + " (overlapping)"));
        metadata(where, "thread_sort_index", "sort_index", std::to_string(thread.sort_index));
      }
    }
  }

  // Other sources count correlation ids for each process, which this format cannot say. So their
  // launches get ids that are unique in the file.
  std::string args_of(EventId event) const {
    const Kind kind = timeline_.kind(event);
    const bool has_call = is_gpu_work(kind) || kind == Kind::Sync;
    const bool keeps_ids = from_pytorch_ || (kind != Kind::Api && !has_call);
    const bool has_replayed_op = has_call && is_replayed(timeline_, timeline_.parent(event));
    if (keeps_ids && !has_replayed_op)
      return "\"args\":" + timeline_.args.json(timeline_.events.args[event]);
    std::vector<JsonMember> args = timeline_.arguments(event);
    if (has_replayed_op) {
      std::erase_if(args, [](const JsonMember& member) { return member.key == kCapturedCallKey; });
      args.push_back({std::string(kCapturedCallKey),
                      std::to_string(replayed_.of_event.at(timeline_.parent(event)))});
    }
    if (keeps_ids) return "\"args\":" + json_object(args);
    for (JsonMember& member : args) {
      if (member.key == "correlation" || member.key == "correlation_id")
        member.key = "source " + member.key;
    }
    const EventId call = has_call ? launch_of(timeline_, event) : event;
    if (call != kNoEvent) args.push_back({"correlation", std::to_string(index_of(call) + 1)});
    return "\"args\":" + json_object(args);
  }

  void write_event(EventId event, const Track& track) {
    const std::string& what = symbols_[index_of(timeline_.events.symbol[event])];
    const std::string& where = pid_and_tid(event, track);
    const bool is_timed = !timeline_.has_flag(event, kUntimed);
    const std::string when = is_timed ? ts(timeline_.start(event)) : "\"ts\":0";
    const std::string args = args_of(event);
    const bool is_instant = timeline_.has_flag(event, kInstant);
    const bool is_closed = !timeline_.has_flag(event, kUnclosed);
    if (timeline_.has_flag(event, kAsync)) {
      const std::string id = "\"id\":" + std::to_string(index_of(event));
      element(is_instant ? "n" : "b", {what, where, when, id, args});
      if (!is_instant && is_closed)
        element("e", {what, where, is_timed ? ts(timeline_.end(event)) : when, id});
    } else if (is_instant) {
      element("i", {what, where, when, R"("s":"t")", args});
    } else if (is_closed) {
      element("X", {what, where, when, "\"dur\":" + microseconds(timeline_.duration(event)), args});
    } else {
      element("B", {what, where, when, args});
    }
    if (track.role == TrackRole::Stream && timeline_.parent(event) != kNoEvent && is_timed) {
      write_arrow(R"("cat":"ac2g","name":"ac2g")", launch_of(timeline_, event), event);
    }
  }

  void write_arrow(const std::string& what, EventId from, EventId to) {
    const std::string id = "\"id\":" + std::to_string(++arrows_);
    const auto where = [this](EventId event) {
      return pid_and_tid(event, timeline_.track(timeline_.track_of(event)));
    };
    element("s", {what, id, where(from), ts(timeline_.start(from))});
    element("f", {what, id, where(to), ts(timeline_.start(to)), R"("bp":"e")"});
  }

  void write_counters() {
    for (const Counter& counter : timeline_.counters) {
      for (const Counter::Sample& sample : counter.samples) {
        std::array<char, 32> digits{};
        char* end = std::to_chars(digits.data(), digits.data() + digits.size(), sample.value).ptr;
        element("C", {"\"name\":" + json_quote(counter.name), pid(counter.process), ts(sample.time),
                      "\"args\":" + json_object({{counter.series, {digits.data(), end}}})});
      }
    }
  }

  // An entry of a list that Chrome JSON has no phase for. Members with no value are left out.
  void write_entry(std::string_view name, ThreadId thread, std::vector<JsonMember> members) {
    std::erase_if(members, [](const JsonMember& member) { return member.json.empty(); });
    element("M", {"\"name\":" + json_quote(name), threads_[index_of(thread)][0],
                  "\"args\":" + json_object(members)});
  }
  std::string nanos(MaybeNanos offset) const {
    return offset ? std::to_string(timeline_.origin - base_time_ + *offset) : "";
  }

  // An event needs no call site here, since its stack is among its arguments.
  void write_stack_lists() {
    if (timeline_.samples.empty() && timeline_.allocations.empty()) return;
    const auto id = [](CallSiteId site) {
      return site == kNoCallSite ? "" : std::to_string(index_of(site));
    };
    const Stacks& stacks = timeline_.stacks;
    for (const CallSiteId site : stacks.all_call_sites()) {
      const StackFrame frame = stacks[stacks[site].frame];
      write_entry(kCallSiteEvent, ThreadId{0},
                  {{"id", id(site)},
                   {"function", json_quote(frame.function)},
                   {"file", json_quote(frame.file)},
                   {"line", std::to_string(frame.line)},
                   {"parent", id(stacks[site].parent)}});
    }
    for (const StackSample& sample : timeline_.samples) {
      write_entry(kSampleEvent, sample.thread,
                  {{"time_ns", nanos(sample.time)},
                   {"weight_ns", std::to_string(sample.weight)},
                   {"call_site", id(sample.call_site)},
                   {"is_waiting", sample.is_waiting ? "1" : "0"}});
    }
    for (const Allocation& allocation : timeline_.allocations) {
      write_entry(kAllocationEvent, allocation.thread,
                  {{"device", std::to_string(allocation.device)},
                   {"address", std::to_string(static_cast<std::int64_t>(allocation.address))},
                   {"bytes", std::to_string(allocation.bytes)},
                   {"allocated_ns", nanos(allocation.allocated)},
                   {"freed_ns", nanos(allocation.freed)},
                   {"call_site", id(allocation.call_site)},
                   {"type", json_quote(kAllocationTypeNames[index_of(allocation.type)])}});
    }
  }

  void write_dependencies() {
    const auto thread_of = [this](EventId event) {
      return timeline_.track(timeline_.track_of(event)).thread;
    };
    const auto described = [&](EventId event) {
      return "{" + symbols_[index_of(timeline_.events.symbol[event])] + "," +
             threads_[index_of(thread_of(event))][0] +
             ",\"start_ns\":" + nanos(timeline_.start(event)) +
             ",\"duration_ns\":" + std::to_string(timeline_.duration(event)) + "}";
    };
    for (const Dependency& dependency : timeline_.dependencies) {
      write_entry(kDependencyEvent, thread_of(dependency.to),
                  {{"from", described(dependency.from)},
                   {"to", described(dependency.to)},
                   {"kind", json_quote(kDependencyNames[index_of(dependency.kind)])},
                   {"is_inferred", dependency.is_inferred ? "1" : "0"}});
    }
  }

  const Run& run_;
  const Timeline& timeline_;
  const std::function<void(std::string_view)>& write_;
  bool from_pytorch_;
  Nanos base_time_;
  std::vector<std::uint32_t> lanes_;
  ReplayedCalls replayed_;
  std::vector<std::string> symbols_;               // Ready-made members, by id.
  std::vector<std::vector<std::string>> threads_;  // And by lane.
  std::string out_;
  bool is_first_ = true;
  std::size_t arrows_ = 0;
};

}  // namespace

void write_chrome_json(const Run& run, const std::function<void(std::string_view)>& write,
                       Progress& progress) {
  Writer(run, write).write_all(progress);
}

// Profilers lay these two members out otherwise.
bool is_exported_trace(std::string_view head) {
  constexpr std::string_view kBase = "],\"baseTimeNanoseconds\":";
  const std::size_t list = head.find(",\"traceEvents\":[\n");
  if (!head.starts_with("{\"") || list == std::string_view::npos) return false;
  const std::size_t base = head.rfind(kBase, list);
  return base != std::string_view::npos &&
         parse_integer(head.substr(0, list).substr(base + kBase.size())).has_value();
}

}  // namespace warpsight
