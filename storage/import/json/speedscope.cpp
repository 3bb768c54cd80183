#include <algorithm>

#include <re2/re2.h>

#include "base/text.h"
#include "storage/build/gpu_builder.h"
#include "storage/import/core/samples.h"
#include "storage/import/json/json_document.h"
#include "storage/import/json/json_formats.h"

namespace warpsight {
namespace {

bool is_speedscope(std::string_view head) {
  if (first_json_key(head, false).empty() || contains(head, "\"cells\"")) return false;
  return contains(head, "speedscope.app") ||
         (contains(head, "\"shared\"") && contains(head, "\"frames\"")) ||
         (contains(head, "\"profiles\"") &&
          (contains(head, "\"endValue\"") || contains(head, "\"sampled\"") ||
           contains(head, "\"evented\"")));
}

// The power of ten from a unit to nanoseconds.
std::optional<int> shift_of_unit(std::string_view unit) {
  if (unit == "nanoseconds") return 0;
  if (unit == "microseconds") return 3;
  if (unit == "milliseconds" || unit == "none") return 6;
  if (unit == "seconds") return 9;
  return std::nullopt;
}

// A sample does not say whether its thread ran. Python's own library blocks in these functions.
bool is_blocked_in(const StackFrame& frame) {
  constexpr std::pair<std::string_view, std::string_view> kWaits[] = {
      {"/threading.py", "wait"},
      {"/threading.py", "join"},
      {"/threading.py", "_wait_for_tstate_lock"},
      {"/selectors.py", "select"},
      {"/socket.py", "accept"},
      {"/subprocess.py", "_try_wait"},
      {"/multiprocessing/connection.py", "_recv"},
      {"/multiprocessing/popen_fork.py", "poll"},
      {"/multiprocessing/synchronize.py", "__enter__"},
      {"/multiprocessing/pool.py", "_handle_tasks"},
      {"/concurrent/futures/thread.py", "_worker"}};
  return std::ranges::any_of(kWaits, [&frame](const auto& wait) {
    // py-spy leaves out the folders above a module.
    return frame.function == wait.second &&
           (frame.file.ends_with(wait.first) || frame.file == wait.first.substr(1));
  });
}

class SpeedscopeReader {
 public:
  explicit SpeedscopeReader(const JsonDocument& document) {
    builder_.run().format = "speedscope";
    builder_.run().diagnostics = document.diagnostics();
    const JsonValue root = document.root();
    for (const char* key : {"exporter", "name"}) {
      if (!root[key].text().empty())
        builder_.run().metadata.push_back({key, json_quote(root[key].text())});
    }
    for (const JsonValue frame : root["shared"]["frames"].items()) {
      frames_.push_back(builder_.stacks().intern(
          {frame["name"].text().empty() ? "(no name)" : frame["name"].text(), frame["file"].text(),
           frame["line"].integer().value_or(0)}));
    }
    if (frames_.empty() && document.is_cut_off())
      throw Error("it is cut off before the names of its frames");
  }

  void read_profile(JsonValue profile, std::size_t index) {
    const std::string_view name = profile["name"].text();
    const std::string_view type = profile["type"].text();
    const std::optional<int> shift = shift_of_unit(profile["unit"].text());
    if (!shift || (type != "sampled" && type != "evented"))
      return report(DiagnosticCode::Dropped,
                    "Profiles of an unknown type, or with a unit that is not of time, are not read",
                    name);
    if (profile["unit"].text() == "none")
      report(DiagnosticCode::Note, "The weights have no unit; a weight of 1 is shown as 1 ms",
             name);
    const ThreadId thread = thread_named(std::string(name), index);
    type == "sampled" ? read_samples(profile, thread, *shift)
                      : read_events(profile, thread, *shift);
  }

  Run finish(Progress& progress) && {
    if (builder_.is_empty()) {
      const std::vector<Diagnostic>& trouble = builder_.run().diagnostics.all();
      throw Error("it has no samples" + (trouble.empty() ? "" : ". " + trouble[0].message));
    }
    return std::move(builder_).finish(progress);
  }

 private:
  void report(DiagnosticCode code, std::string_view message, std::string_view place = {}) {
    builder_.run().diagnostics.add(code, message, place);
  }

  // py-spy calls a profile: Process 12 Thread 0x7F "MainThread"
  ThreadId thread_named(const std::string& name, std::size_t index) {
    static const RE2 with_process(R"(Process (\d+) (.*))");
    std::string pid;
    std::string rest;
    if (!RE2::FullMatch(name, with_process, &pid, &rest)) rest = name;
    const ProcessId process = builder_.process_id(pid.empty() ? "samples" : pid);
    builder_.process(process).name = pid.empty() ? "process" : "process " + pid;
    const ThreadId thread = builder_.thread_id(process, std::to_string(index));
    builder_.thread(thread).name = rest;
    builder_.thread(thread).sort_index = static_cast<std::int64_t>(index);
    return thread;
  }

  std::optional<FrameId> frame_at(JsonValue number) const {
    const std::int64_t index = number.integer().value_or(-1);
    if (index < 0 || index >= std::ssize(frames_)) return std::nullopt;
    return frames_[static_cast<std::size_t>(index)];
  }

  std::optional<CallSiteId> call_site_of(JsonValue stack) {
    CallSiteId site = kNoCallSite;
    for (const JsonValue number : stack.items()) {
      const std::optional<FrameId> frame = frame_at(number);
      if (!frame) return std::nullopt;
      site = builder_.stacks().intern(CallSite{*frame, site});
    }
    return site;
  }

  void read_samples(JsonValue profile, ThreadId thread, int shift) {
    const std::vector<JsonValue> stacks = profile["samples"].items();
    const std::vector<JsonValue> weights = profile["weights"].items();
    Nanos time = profile["startValue"].scaled(shift).value_or(0);
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      const Nanos weight = i < weights.size() ? weights[i].scaled(shift).value_or(-1) : -1;
      const std::optional<CallSiteId> site = call_site_of(stacks[i]);
      if (!site || !is_possible(StackSample{time, weight})) {
        report(DiagnosticCode::Dropped, "Samples have no readable weight or stack",
               profile["name"].text());
        continue;
      }
      const Stacks& known = builder_.stacks();
      add_sample_of(builder_, {time, weight, thread, *site,
                               *site != kNoCallSite && is_blocked_in(known[known[*site].frame])});
      time += weight;
    }
    if (std::exchange(has_samples_, true)) return;
    report(DiagnosticCode::Note,
           "Samples have an order but no times, so each thread's are laid end to end");
  }

  void read_events(JsonValue profile, ThreadId thread, int shift) {
    // In the order in which they open, since of two with the same times the first is the outer.
    std::vector<EventRecord> calls;
    std::vector<std::pair<FrameId, std::size_t>> open;
    for (const JsonValue event : profile["events"].items()) {
      const std::optional<FrameId> frame = frame_at(event["frame"]);
      const MaybeNanos time = event["at"].scaled(shift);
      const std::string_view type = event["type"].text();
      if (frame && time && type == "O") {
        const Stacks& stacks = builder_.stacks();
        const Kind kind = stacks[*frame].file.ends_with(".py") ? Kind::Python : Kind::Range;
        open.emplace_back(*frame, calls.size());
        calls.push_back({.thread = thread,
                         .symbol = builder_.symbol_id(stacks.text(*frame), "", kind),
                         .start = *time,
                         .flags = kUnclosed});
      } else if (frame && time && type == "C" && !open.empty() && open.back().first == *frame) {
        EventRecord& call = calls[open.back().second];
        call.duration = duration_between(call.start, time).value_or(0);
        call.flags = 0;
        open.pop_back();
      } else {
        report(DiagnosticCode::Dropped, "Events open no known frame, or close one that is not open",
               profile["name"].text());
      }
    }
    for (const EventRecord& call : calls) builder_.add(call);
  }

  RunBuilder builder_;
  std::vector<FrameId> frames_;
  bool has_samples_ = false;
};

std::vector<Run> read_speedscope(Input& input, Importer& importer) {
  const JsonDocument document(input);
  std::vector<JsonValue> profiles = document.root()["profiles"].items();
  // Findings are about the thread of the first sample.
  const auto importance = [](JsonValue profile) {
    return std::pair(contains(profile["name"].text(), "MainThread"),
                     profile["endValue"].real().value_or(0));
  };
  std::ranges::stable_sort(profiles, std::greater(), importance);
  if (!document.root()["profiles"].exists() && !document.is_cut_off())
    throw NotAProfile("it is JSON, but has no list of traceEvents or of profiles");
  SpeedscopeReader reader(document);
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    importer.progress().check();
    reader.read_profile(profiles[i], i);
  }
  std::vector<Run> runs;
  runs.push_back(std::move(reader).finish(importer.progress()));
  return runs;
}

}  // namespace

Format speedscope_format() {
  return {is_speedscope, read_speedscope};
}

}  // namespace warpsight
