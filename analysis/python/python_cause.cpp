#include "analysis/python/python_cause.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "analysis/index/walks.h"
#include "analysis/names/library_frames.h"
#include "base/units.h"

namespace warpsight {
namespace {

using OwnTime = std::pair<OwnFrames, PythonTime>;

// Lines of one function are joined under the largest of them. Largest first.
std::vector<OwnTime> by_function(const PythonProfile& profile) {
  std::map<OwnFrames, std::pair<OwnTime, double>> functions;
  for (const auto& [frames, time] : profile.own_times()) {
    OwnFrames key = frames;
    key.own.line = key.framework.line = CodeKey::kAnyLine;
    auto& [sum, largest] = functions[key];
    sum.second.add(time);
    if (time.time <= largest) continue;
    sum.first = frames;
    largest = time.time;
  }
  std::vector<OwnTime> times;
  times.reserve(functions.size());
  for (const auto& entry : functions) times.push_back(entry.second.first);
  std::ranges::stable_sort(times, std::greater(),
                           [](const OwnTime& each) { return each.second.time; });
  return times;
}

// "45.0 % of it in poll (train.py:47), waiting", and so on for the next few.
std::vector<std::string> largest_few(const PythonProfile& profile, std::string_view whole) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> clauses;
  for (const auto& [frames, time] : by_function(profile)) {
    const double share = time.time / profile.total().time;
    if (clauses.size() == kMostNamed || share < 0.15) break;
    if (!time.is_sure() || chain_text(frames).empty()) continue;
    clauses.push_back(fmt::format("{}{} in {}{}", format_share(share),
                                  clauses.empty() ? " of " + std::string(whole) : "",
                                  chain_text(frames), state_text(time)));
  }
  return clauses;
}

// Whether the culprit's time is its own, and not that of several functions that it calls.
bool is_whole_story(const PythonProfile& profile, const Culprit& culprit) {
  const HeavyCall* users = culprit.own();
  if (users == nullptr || !culprit.in_libraries().empty()) return !culprit.in_libraries().empty();
  double own = 0;
  for (const auto& [frames, time] : profile.own_times()) {
    if (frames.own.file == users->line.file && frames.own.function == users->line.function)
      own += time.time;
  }
  return own > culprit.stake / 2;
}

std::string clause_on(const HeavyCall& call, double stake, std::string_view whole) {
  const SourceLine place = call.place();
  if (call.at_line.time >= 0.9 * call.in_function.time) {
    return fmt::format("{} of {} in {}{}", format_share(call.at_line.time / stake), whole,
                       short_text(place), state_text(call.at_line));
  }
  return fmt::format("{} of {} in {}{}; its largest line is {}, with {}",
                     format_share(call.in_function.time / stake), whole,
                     short_text({place.function, place.file}), state_text(call.in_function),
                     place.line, format_share(call.at_line.time / stake));
}

ThreadId first_thread_of(const Stretches& stretches) {
  std::optional<ThreadId> first;
  stretches([&first](ThreadId thread, Interval) { first = first.value_or(thread); });
  return first.value_or(ThreadId{});
}

PythonProfile profile_of_threads(const PythonIndex& index, const Stretches& stretches,
                                 const std::vector<ThreadId>& threads, ProfileFilter filter) {
  PythonProfile profile(index, filter);
  if (threads.empty()) return profile;
  stretches([&](ThreadId, Interval span) {
    for (const ThreadId thread : threads) profile.add(thread, span);
  });
  return profile;
}

// Whether the waits are at no one line, as those for the GIL are.
bool waits_everywhere(const PythonProfile& profile) {
  return std::ranges::none_of(profile.own_times(), [&](const auto& line) {
    return line.second.waiting > profile.total().waiting * 0.8;
  });
}

bool waits_for_workers(const HeavyCall& call) {
  return call.line.function == "_get_data" && library_of(call.line.frame()) == "torch";
}

void follow_workers(const PythonIndex& index, const PythonProfile& profile,
                    const Stretches& stretches, PythonCause& cause) {
  const ThreadId own = first_thread_of(stretches);
  std::vector<ThreadId> others = index.working_threads();
  std::erase(others, own);
  // A forked worker still has its parent's frames, and an idle one has none of the loader's work.
  const PythonProfile workers =
      profile_of_threads(index, stretches, others, {.is_root = fetches_batch});
  cause.text = "Most of it is a wait for the loader's workers";
  if (workers.total().time < profile.total().time / 2 || !workers.total().is_sure()) {
    cause.text += workers.samples() == 0 ? ", of which the trace has no samples."
                                         : ", which are not making batches for most of that time.";
    return;
  }
  Culprit inside = culprit_of(workers.code_times(), workers.total().time);
  cause.text += ". " + sentences_on(workers, inside, "Meanwhile they spend", "their time");
  if (inside.own() != nullptr) cause.culprit = std::move(inside);
}

void follow_other_threads(const PythonIndex& index, const PythonProfile& profile,
                          const Stretches& stretches, PythonCause& cause) {
  const Timeline& timeline = index.timeline();
  const ThreadId own = first_thread_of(stretches);
  std::vector<ThreadId> others = index.working_threads();
  std::erase_if(others, [&](ThreadId thread) {
    return thread == own || process_of(timeline, thread) != process_of(timeline, own);
  });
  const PythonProfile meanwhile =
      profile_of_threads(index, stretches, others, {.only_running = true});
  if (meanwhile.total().time < profile.total().waiting / 2) return;
  Culprit other = culprit_of(meanwhile.code_times(), meanwhile.total().time);
  if (other.path.empty()) return;
  const bool joins = !cause.culprit.in_libraries().empty() &&
                     cause.culprit.in_libraries().back()->line.file.ends_with("threading.py");
  const bool leads = joins || waits_everywhere(profile);
  cause.text +=
      fmt::format(" Meanwhile another thread runs {}, so this one {} for {}.", chain_text(other),
                  leads ? "probably waits" : "may be waiting", joins ? "it" : "the GIL");
  if (leads && other.own() != nullptr) cause.culprit = std::move(other);
}

}  // namespace

PythonProfile profile_of(const PythonIndex& index, const Stretches& stretches) {
  PythonProfile profile(index);
  stretches([&profile](ThreadId thread, Interval span) { profile.add(thread, span); });
  return profile;
}

std::string sentences_on(const PythonProfile& profile, const Culprit& culprit,
                         std::string_view subject, std::string_view whole) {
  if (profile.total().time <= 0) return {};
  if (!profile.total().is_sure()) {
    return fmt::format("With only {} of Python there, which code it was is unknown.",
                       format_count(profile.samples(), "sample"));
  }
  if (culprit.stake <= 0) return {};
  if (!is_whole_story(profile, culprit)) {
    const std::vector<std::string> few = largest_few(profile, whole);
    if (!few.empty()) return fmt::format("{} {}.", subject, fmt::join(few, "; "));
    if (culprit.own() == nullptr) return "No one Python function holds much of it.";
  }
  const std::vector<const HeavyCall*> inner = culprit.in_libraries();
  const HeavyCall* first = culprit.own() != nullptr ? culprit.own() : inner.front();
  std::string text = fmt::format("{} {}.", subject, clause_on(*first, culprit.stake, whole));
  std::vector<std::string> names;
  for (const HeavyCall* call : inner) {
    if (call != first) names.push_back(short_text(call->place()));
  }
  if (names.empty()) return text;
  return fmt::format("{} Further in, {} has {}.", text, fmt::join(names, " › "),
                     format_share(inner.back()->in_function.time / culprit.stake));
}

PythonCause cause_of(const PythonIndex& index, const PythonProfile& profile,
                     const Stretches& stretches) {
  PythonCause cause{culprit_of(profile)};
  cause.text = sentences_on(profile, cause.culprit);
  if (std::ranges::any_of(cause.culprit.path, waits_for_workers)) {
    follow_workers(index, profile, stretches, cause);
  } else if (cause.culprit.stake > 0 && profile.total().waiting > profile.total().time / 2) {
    follow_other_threads(index, profile, stretches, cause);
  }
  return cause;
}

}  // namespace warpsight
