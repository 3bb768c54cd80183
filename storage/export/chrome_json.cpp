#include "storage/export/chrome_json.h"

#include <array>
#include <charconv>

#include "storage/model/saved_diagnostics.h"
#include "storage/model/text.h"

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

class Writer {
 public:
  Writer(const Run& run, const std::function<void(std::string_view)>& write)
      : run_(run),
        timeline_(*run.timeline),
        write_(write),
        from_pytorch_(run.format == "pytorch-trace") {
    for (const Symbol& symbol : timeline_.symbols) {
      std::string_view category = timeline_.strings[symbol.category];
      if (symbol.kind != Kind::Other && (!from_pytorch_ || category.empty()))
        category = category_of(symbol.kind);
      symbols_.push_back("\"cat\":" + json_quote(category) +
                         ",\"name\":" + json_quote(timeline_.strings[symbol.name]));
    }
    for (const Thread& thread : timeline_.threads) {
      threads_.push_back(pid(thread.process) + ",\"tid\":" + number_or_text(thread.key));
    }
  }

  void write_all(Progress& progress) {
    write_header();
    write_names();
    for (const Track& track : timeline_.tracks) {
      for (const EventId event : track.events) {
        if (index_of(event) % 65536 == 0)
          progress.advance(static_cast<double>(index_of(event)) /
                           static_cast<double>(timeline_.size()));
        write_event(event, track);
      }
    }
    for (const Flow& flow : timeline_.flows) {
      write_arrow("\"cat\":\"flow\",\"name\":" + json_quote(timeline_.strings[flow.name]),
                  flow.from, flow.to);
    }
    write_counters();
    write_(out_ + "\n]}\n");
  }

 private:
  std::string pid(ProcessId process) const {
    return "\"pid\":" + number_or_text(timeline_.processes[index_of(process)].key);
  }
  std::string ts(Nanos offset) const {
    return "\"ts\":" + microseconds(timeline_.origin - timeline_.clock_base + offset);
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
    std::string devices;
    for (const Device& device : run_.devices) {
      std::vector<JsonMember> properties = json_members(device.properties);
      if (!find_member(properties, "id"))
        properties.push_back({"id", std::to_string(device.index)});
      if (!find_member(properties, "name")) properties.push_back({"name", json_quote(device.name)});
      devices.append(devices.empty() ? "" : ",").append(json_object(properties));
    }
    members.push_back({"deviceProperties", "[" + devices + "]"});
    members.push_back({"baseTimeNanoseconds", std::to_string(timeline_.clock_base)});
    members.push_back({"traceEvents", "["});
    out_ = json_object(members);
    out_.pop_back();
  }

  void write_names() {
    const auto metadata = [this](const std::string& where, const char* name, const char* key,
                                 const std::string& json) {
      if (json == "\"\"" || json == "0") return;
      element("M",
              {"\"name\":" + json_quote(name), where, "\"args\":" + json_object({{key, json}})});
    };
    for (std::size_t i = 0; i < timeline_.processes.size(); ++i) {
      const Process& process = timeline_.processes[i];
      const std::string where = pid(id_at<ProcessId>(i));
      metadata(where, "process_name", "name", json_quote(process.name));
      metadata(where, "process_labels", "labels", json_quote(process.labels));
      metadata(where, "process_sort_index", "sort_index", std::to_string(process.sort_index));
    }
    for (std::size_t i = 0; i < timeline_.threads.size(); ++i) {
      metadata(threads_[i], "thread_name", "name", json_quote(timeline_.threads[i].name));
      metadata(threads_[i], "thread_sort_index", "sort_index",
               std::to_string(timeline_.threads[i].sort_index));
    }
  }

  // Other sources count correlation ids for each process, which this format cannot say. So their
  // launches get ids that are unique in the file.
  std::string args_of(EventId event) const {
    const Kind kind = timeline_.kind(event);
    const bool has_call = is_gpu_work(kind) || kind == Kind::Sync;
    if (from_pytorch_ || (kind != Kind::Api && !has_call))
      return "\"args\":" + timeline_.args.json(timeline_.events.args[event]);
    std::vector<JsonMember> args = timeline_.arguments(event);
    for (JsonMember& member : args) {
      if (member.key == "correlation" || member.key == "correlation_id")
        member.key = "source " + member.key;
    }
    const EventId call = has_call ? timeline_.parent(event) : event;
    if (call != kNoEvent) args.push_back({"correlation", std::to_string(index_of(call) + 1)});
    return "\"args\":" + json_object(args);
  }

  void write_event(EventId event, const Track& track) {
    const std::string& what = symbols_[index_of(timeline_.events.symbol[event])];
    const std::string& where = threads_[index_of(track.thread)];
    const std::string when =
        timeline_.has_flag(event, kUntimed) ? "\"ts\":0" : ts(timeline_.start(event));
    const std::string args = args_of(event);
    const bool is_instant = timeline_.has_flag(event, kInstant);
    const bool is_closed = !timeline_.has_flag(event, kUnclosed);
    if (timeline_.has_flag(event, kAsync)) {
      const std::string id = "\"id\":" + std::to_string(index_of(event));
      element(is_instant ? "n" : "b", {what, where, when, id, args});
      if (!is_instant && is_closed) element("e", {what, where, ts(timeline_.end(event)), id});
    } else if (is_instant) {
      element("i", {what, where, when, R"("s":"t")", args});
    } else if (is_closed) {
      element("X", {what, where, when, "\"dur\":" + microseconds(timeline_.duration(event)), args});
    } else {
      element("B", {what, where, when, args});
    }
    if (track.role == TrackRole::Stream && timeline_.parent(event) != kNoEvent &&
        !timeline_.has_flag(event, kUntimed)) {
      write_arrow(R"("cat":"ac2g","name":"ac2g")", timeline_.parent(event), event);
    }
  }

  void write_arrow(const std::string& what, EventId from, EventId to) {
    const std::string id = "\"id\":" + std::to_string(++arrows_);
    const auto where = [this](EventId event) {
      return threads_[index_of(timeline_.track(timeline_.track_of(event)).thread)];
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

  const Run& run_;
  const Timeline& timeline_;
  const std::function<void(std::string_view)>& write_;
  bool from_pytorch_;
  std::vector<std::string> symbols_;  // Ready-made members, by id.
  std::vector<std::string> threads_;
  std::string out_;
  bool is_first_ = true;
  std::size_t arrows_ = 0;
};

}  // namespace

void write_chrome_json(const Run& run, const std::function<void(std::string_view)>& write,
                       Progress& progress) {
  Writer(run, write).write_all(progress);
}

}  // namespace warpsight
