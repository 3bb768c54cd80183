#include "tests/support/traces.h"

#include <algorithm>
#include <functional>
#include <random>
#include <sstream>

#include "base/text.h"
#include "tests/support/files.h"

namespace warpsight::test {
namespace {

template <class T>
std::ostream& operator<<(std::ostream& out, const std::optional<T>& value) {
  return value ? out << *value : out << "unknown";
}

template <class... Values>
std::string line(const Values&... values) {
  std::ostringstream out;
  ((out << values << '|'), ...);
  return out.str() + "\n";
}

std::string identity(const Timeline& timeline, EventId event) {
  if (event == kNoEvent) return "none";
  return std::string(timeline.name(event)) + "@" +
         std::to_string(timeline.origin + timeline.start(event));
}

std::string dump_stack(const Timeline& timeline, CallSiteId site) {
  std::string text;
  for (; site != kNoCallSite; site = timeline.stacks[site].parent) {
    const StackFrame frame = timeline.stacks[timeline.stacks[site].frame];
    text.append(frame.function).append(" in ").append(frame.file);
    text.append(":").append(std::to_string(frame.line)).append(" < ");
  }
  return text;
}

std::string dump_attributes(const std::vector<Attribute>& attributes) {
  std::string text;
  for (const Attribute& attribute : attributes) text += attribute.name + "=" + attribute.text + ";";
  return text;
}

}  // namespace

Trace& Trace::event(std::string json) {
  events.push_back(std::move(json));
  return *this;
}

Trace& Trace::slice(std::string_view category, std::string_view name, std::int64_t start,
                    std::int64_t duration, std::string_view args) {
  std::ostringstream json;
  json << R"({"ph": "X", "cat": )" << json_quote(category) << R"(, "name": )" << json_quote(name)
       << R"(, "pid": )" << pid_ << R"(, "tid": )" << tid_ << R"(, "ts": )" << start
       << R"(, "dur": )" << duration << R"(, "args": )" << args << "}";
  return event(json.str());
}

Trace& Trace::kernel(std::string_view name, std::int64_t launch, std::int64_t start,
                     std::int64_t duration) {
  const std::string args = R"({"correlation": )" + std::to_string(++launches_) + "}";
  const std::pair host(pid_, tid_);
  slice("cuda_runtime", "cudaLaunchKernel", launch, 1, args);
  return on(0, 7).slice("kernel", name, start, duration, args).on(host.first, host.second);
}

Trace& Trace::on(std::int64_t pid, std::int64_t tid) {
  pid_ = pid;
  tid_ = tid;
  return *this;
}

Trace& Trace::with(std::string_view member) {
  members_.append(member).append(", ");
  return *this;
}

std::string Trace::json() const {
  std::string list;
  for (const std::string& each : events) list.append(list.empty() ? "\n" : ",\n").append(each);
  return "{" + members_ + R"("traceEvents": [)" + list + "\n]}";
}

RunPtr Trace::run() const {
  return std::make_shared<const Run>(import_one(json()));
}

Trace random_trace(std::uint32_t seed, int ops) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  Trace trace;
  std::int64_t now = 1000;
  const std::function<void(int)> add_op = [&](int depth) {
    const std::int64_t start = now += 1 + below(9);
    for (std::int64_t children = depth < 4 ? below(3) : 0; children > 0 && ops > 0; --children)
      add_op(depth + 1);
    if (below(2) == 0) {
      now += 2;
      trace.kernel("kernel" + std::to_string(below(4)), now, now + 1, 1 + below(40));
    }
    now += 2 + below(9);
    --ops;
    // Text that looks like the end of one event and the start of the next.
    trace.slice("cpu_op", "op" + std::to_string(below(5)), start, now - start,
                below(4) == 0 ? R"({"list": [{"a": 1}, {"ph": "X"}], "text": "},{\"ph\": 100%"})"
                              : R"({"External id": )" + std::to_string(now) + "}");
  };
  while (ops > 0) {
    trace.on(100, 100 + below(2));
    add_op(0);
  }
  return trace;
}

std::string trace_with_everything() {
  return read_file(source_path("tests/fixtures/everything.json"));
}

std::string dump_events(const Timeline& timeline) {
  std::vector<std::string> lines;
  for (const Track& track : timeline.tracks) {
    const Process& process = timeline.process(track);
    const Thread& thread = timeline.thread(track);
    for (const EventId event : track.events) {
      lines.push_back(
          line(process.key, process.name, process.labels, process.sort_index, process.device,
               thread.key, thread.name, thread.sort_index, role_name(track.role),
               identity(timeline, event), timeline.duration(event), kind_name(timeline.kind(event)),
               timeline.strings[timeline.symbol(event).category], int{timeline.events.flags[event]},
               identity(timeline, timeline.parent(event)),
               timeline.args.json(timeline.events.args[event])));
      if (const CallSiteId site = timeline.recorded_stack(event); site != kNoCallSite)
        lines.push_back(line("stack", identity(timeline, event), dump_stack(timeline, site)));
    }
  }
  const auto tid = [&timeline](ThreadId thread) { return timeline.threads[index_of(thread)].key; };
  for (const StackSample& each : timeline.samples) {
    lines.push_back(line("sample", tid(each.thread), each.time, each.weight, each.is_waiting,
                         dump_stack(timeline, each.call_site)));
  }
  for (const Allocation& each : timeline.allocations) {
    lines.push_back(line("allocation", tid(each.thread), each.device, each.address, each.bytes,
                         each.allocated, each.freed, identity(timeline, each.op),
                         dump_stack(timeline, each.call_site)));
  }
  for (const Dependency& each : timeline.dependencies) {
    lines.push_back(line("dependency", identity(timeline, each.from), identity(timeline, each.to),
                         kDependencyNames[index_of(each.kind)], each.is_inferred));
  }
  for (const Flow& flow : timeline.flows)
    lines.push_back(line(timeline.strings[flow.name], identity(timeline, flow.from),
                         identity(timeline, flow.to)));
  for (const Counter& counter : timeline.counters) {
    for (const Counter::Sample& sample : counter.samples) {
      lines.push_back(line(timeline.processes[index_of(counter.process)].key, counter.name,
                           counter.series, sample.time, sample.value));
    }
  }
  std::ranges::sort(lines);
  std::string text = line(timeline.origin, timeline.clock_base, timeline.wall);
  for (const std::string& each : lines) text += each;
  return text;
}

std::string dump(const Run& run) {
  std::string text = line(run.label, run.format, run.rank, run.summary.cpu_self,
                          run.summary.gpu_time, json_object(run.metadata));
  for (const Device& device : run.devices)
    text += line(device.index, device.name, device.properties);
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    text += line(code_name(diagnostic.code), diagnostic.message, diagnostic.count);
    for (const std::string& place : diagnostic.places) text += line(place);
  }
  for (const SummaryRow& row : run.summary.rows) {
    text += line(row.name, kind_name(row.kind), row.calls, row.cpu_self, row.cpu_total,
                 row.gpu_self, row.gpu_total, row.min, row.median, row.max, row.cpu_memory_self,
                 row.cpu_memory_total, row.gpu_memory_self, row.gpu_memory_total, row.flops,
                 row.shapes, row.stack, dump_attributes(row.attributes));
  }
  for (const Measurement& each : run.measurements)
    text += line(each.label, each.median, each.iqr, dump_attributes(each.attributes));
  for (const Metric& each : run.metrics)
    text += line(each.kernel, each.launch, each.device, each.section, each.name, each.text,
                 each.value, each.unit);
  return run.timeline ? text + dump_events(*run.timeline) : text;
}

EventId event_named(const Timeline& timeline, std::string_view name) {
  for (const EventId event : timeline.all_events()) {
    if (timeline.name(event) == name) return event;
  }
  throw std::runtime_error("no event is called " + std::string(name));
}

}  // namespace warpsight::test
