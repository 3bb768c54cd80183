#include "analysis/findings/code_finder.h"

#include <algorithm>
#include <ranges>
#include <string>

#include <fmt/core.h>

#include "analysis/findings/sources.h"
#include "analysis/names/library_frames.h"
#include "analysis/names/traits.h"
#include "base/statistics.h"
#include "base/units.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

bool saves_checkpoint(const Culprit& culprit) {
  return culprit.passes_through({"torch/serialization.py", "safetensors/", "distributed/checkpoint",
                                 "save_checkpoint", "save_pretrained"}) &&
         !culprit.passes_through({"load"});
}

// Once the code is known, there is better advice than how to find it.
std::string advice_on_host_work(const Culprit& culprit) {
  if (std::ranges::any_of(culprit.path, [](const HeavyCall& call) {
        return has_trait(call.line.function, Trait::WaitsForXla);
      }))
    return std::string(kAdviceOnXlaWaits);
  if (saves_checkpoint(culprit))
    return "Save checkpoints less often, or in the background "
           "(torch.distributed.checkpoint.async_save).";
  const bool waits = !culprit.path.empty() && culprit.path.back().in_function.waiting >
                                                  culprit.path.back().in_function.time / 2;
  return waits ? "Wait less often, or leave what it waits for to a background thread."
               : "Make that code quicker, run it less often, or move it to another process.";
}

void add_cause(Finding& finding, const PythonCause& cause) {
  if (!cause.text.empty()) finding.evidence += " " + cause.text;
  finding.where = cause.culprit.where();
}

// The line, where a function as a whole would say little.
const HeavyCall* heavy_line(const Culprit& culprit) {
  const HeavyCall* users = culprit.own();
  return users != nullptr && users->at_line.time > culprit.stake / 2 ? users : nullptr;
}

// Whether the culprit does work of its own, and is not mostly a caller of ops.
bool is_particular(const Culprit& culprit, const CodeTimes& calling_ops) {
  const auto mostly_works = [&calling_ops](const HeavyCall& call) {
    const auto found = calling_ops.find(call.line);
    return found == calling_ops.end() ||
           call.at_line.time > 0.7 * (call.at_line.time + found->second.time);
  };
  const HeavyCall* call = culprit.innermost();
  if (call == nullptr || !mostly_works(*call)) return false;
  // PyTorch's own Python, around the ops that a line calls, is a part of their cost.
  const bool is_torch_running =
      call->in_function.waiting < call->in_function.time / 2 &&
      std::ranges::all_of(culprit.in_libraries(), [](const HeavyCall* inner) {
        return library_of(inner->line.frame()) == "torch";
      });
  return !is_torch_running || culprit.own() == nullptr || mostly_works(*culprit.own());
}

// Empty where the usual advice holds.
std::string_view advice_on_loading(const PythonProfile& profile, const Culprit& culprit) {
  bool has_workers = false;
  for (const auto& [code, time] : profile.code_times()) {
    if (code.line != CodeKey::kAnyLine || library_of(code.frame()) != "torch") continue;
    has_workers |= code.function == "_get_data";
    if (code.function == "_shutdown_workers" && time.is_sure() &&
        time.time > profile.total().time / 5)
      return "The loader stops its workers and starts new ones for each epoch. Give it "
             "persistent_workers=True.";
  }
  if (has_workers && profile.total().waiting < profile.total().time / 2)
    return "Most of it is the cost of taking batches from the workers, so more of them would not "
           "help. Use fewer and larger tensors in a batch, or no workers if loading is cheap.";
  if (culprit.own() != nullptr && !culprit.passes_through({"_get_data"}))
    return "Make that code quicker, do its work once before training, or share it among more of "
           "the DataLoader's workers (num_workers).";
  return {};
}

}  // namespace

CodeFinder::CodeFinder(const Overview& overview)
    : overview_(overview), index_(*overview.run().timeline) {
  if (knows_python(index_.timeline()) || !index_.timeline().call_site_of_set.empty())
    main_ = main_thread(*overview.analysed, overview.steps);
}

bool CodeFinder::wants(const Finding& finding) const {
  return main_ && knows_python(index_.timeline()) && is_worth_reporting(finding);
}

Stretches CodeFinder::in_python_threads(const Stretches& stretches) const {
  return [this, &stretches](const StretchVisitor& visit) {
    stretches(
        [&](ThreadId thread, Interval span) { visit(index_.answering_for(thread, *main_), span); });
  };
}

PythonProfile CodeFinder::profile_in(const std::vector<Interval>& windows) const {
  PythonProfile profile(index_);
  for (const Interval window : windows) profile.add(*main_, window);
  return profile;
}

void CodeFinder::explain(Finding& finding, const Stretches& given) const {
  if (!wants(finding)) return;
  const Stretches stretches = in_python_threads(given);
  const PythonProfile profile = profile_of(index_, stretches);
  // A collection on another thread makes this one wait, at a line that has no part in it.
  if (finding.code == FindingCode::GarbageCollection &&
      profile.total().waiting > profile.total().time / 2)
    return;
  if (finding.code == FindingCode::HostWork || finding.code == FindingCode::LaunchBound ||
      finding.code == FindingCode::DataLoading) {
    const PythonCause cause = cause_of(index_, profile, stretches);
    add_cause(finding, cause);
    if (finding.code == FindingCode::DataLoading) {
      if (const auto advice = advice_on_loading(profile, cause.culprit); !advice.empty())
        finding.advice = advice;
    }
    if (finding.code == FindingCode::HostWork && cause.culprit.stake > 0 &&
        profile.total().is_sure())
      finding.advice = advice_on_host_work(cause.culprit);
    return;
  }
  // The frames inside a collection or a compilation are not the user's to change.
  const Culprit culprit = culprit_of(profile);
  const HeavyCall* line = heavy_line(culprit);
  if (line == nullptr) return;
  finding.evidence +=
      fmt::format(" {} of it comes from {}.", format_share(line->at_line.time / culprit.stake),
                  short_text(line->place()));
  if (!finding.where) finding.where = line->place();
}

void CodeFinder::explain_time_outside_ops(Finding& finding, const Stretches& outside,
                                          const Stretches& in_ops) const {
  if (!wants(finding)) return;
  const PythonProfile profile = profile_of(index_, outside);
  const PythonCause cause = cause_of(index_, profile, outside);
  if (cause.culprit.stake <= 0 || !profile.total().is_sure()) {
    // The lengths of the gaps have told what few samples cannot.
    if (finding.advice == kAdviceOnSmallOps && !index_.timeline().samples.empty()) return;
    if (!index_.timeline().samples.empty()) finding.advice = "Record more steps, for more samples.";
    return add_cause(finding, cause);
  }
  const CodeTimes calling_ops = profile_of(index_, in_ops).code_times();
  if (is_particular(cause.culprit, calling_ops) ||
      profile.total().time > 0.7 * static_cast<double>(overview_.focus.total)) {
    finding.advice = advice_on_host_work(cause.culprit);
    return add_cause(finding, cause);
  }
  // Other work can hide in the cost of calling ops, but its gaps are longer.
  const Stretches lengthy = [&outside](const StretchVisitor& visit) {
    outside([&visit](ThreadId thread, Interval span) {
      if (span.length() >= kLongestDispatch) visit(thread, span);
    });
  };
  const PythonProfile in_long_gaps = profile_of(index_, lengthy);
  const Culprit culprit = culprit_of(in_long_gaps);
  const Nanos length = saturated(in_long_gaps.length());
  if (length >= overview_.focus.total / 20 && is_particular(culprit, calling_ops)) {
    finding.evidence += fmt::format(" Gaps over {} take {}.", format_duration(kLongestDispatch),
                                    format_duration(length));
    finding.advice = advice_on_host_work(culprit);
    return add_cause(finding,
                     {culprit, sentences_on(in_long_gaps, culprit, "Python spends", "that")});
  }
  const bool are_short = in_long_gaps.length() < profile.length() / 2;
  finding.evidence +=
      are_short ? " No one Python function stands out: that time is in the code that calls ops."
                : " No one Python function stands out.";
  finding.advice = are_short ? kAdviceOnSmallOps
                             : "Long gaps in no one place often come from other programs that take "
                               "the core. Record more steps, on a quiet machine.";
}

void CodeFinder::explain_calls(Finding& finding, const Calls& calls) const {
  if (!main_ || !is_worth_reporting(finding)) return;
  const Timeline& timeline = index_.timeline();
  PythonProfile profile(index_);
  calls([&](EventId call, Nanos time) {
    if (time <= 0) return;
    const ThreadId thread = timeline.track(timeline.track_of(call)).thread;
    profile.add_call(call, index_.answering_for(thread, *main_), time);
  });
  const Culprit culprit = culprit_of(profile);
  const HeavyCall* line = heavy_line(culprit);
  // A decorator's frame says nothing, and name_layers() finds the model's line.
  if (line == nullptr || !is_model_code(line->line.frame())) return;
  finding.where = line->place();
  // Below a framework, one line of the user's makes every call.
  const std::vector<const HeavyCall*> inner = culprit.in_libraries();
  const bool has_framework =
      !inner.empty() && owner_of(inner[0]->line.frame()) == FrameOwner::Framework;
  const double time = has_framework ? inner[0]->in_function.time : line->at_line.time;
  finding.evidence +=
      fmt::format(" {} of that time comes from {}.", format_share(time / culprit.stake),
                  chain_text(OwnFrames{line->line, has_framework ? inner[0]->line : CodeKey()}));
}

void CodeFinder::explain_excess(Finding& finding, const std::vector<Interval>& slow,
                                const std::vector<Interval>& usual, double scale) const {
  if (!wants(finding)) return;
  const PythonProfile usually = profile_in(usual);
  const CodeTimes in_usual = usually.code_times();
  const Culprit culprit = culprit_of(excess_of(profile_in(slow).code_times(), in_usual, scale),
                                     static_cast<double>(finding.at_stake));
  const HeavyCall* innermost = culprit.innermost();
  if (innermost == nullptr || !usually.total().is_sure()) return;
  // A machine that is busy now and then slows the usual code, which is not that code's fault.
  const auto is_rare = [&](const HeavyCall& call) {
    const auto known = in_usual.find(call.line);
    return known == in_usual.end() || known->second.time <= usually.total().time / 100;
  };
  const auto blame = [&](const HeavyCall& call, const std::string& name) {
    finding.evidence +=
        fmt::format(" {} of it is in {}, which the usual steps hardly run.",
                    format_share(std::min(1.0, call.in_function.time / culprit.stake)), name);
  };
  if (is_rare(*innermost)) {
    finding.where = culprit.where();
    return blame(*innermost, chain_text(culprit));
  }
  // An evaluation runs the usual model, from a function of its own.
  for (const HeavyCall& call : culprit.path | std::views::reverse) {
    if (owner_of(call.line.frame()) != FrameOwner::User || !is_rare(call)) continue;
    finding.where = call.place();
    return blame(call, short_text(call.place()));
  }
}

std::string CodeFinder::stalls_at_the_ends() const {
  constexpr Nanos kShortestStall = 250'000'000;
  const Run& run = overview_.run();
  const Steps& steps = overview_.steps;
  const std::optional<Interval> steady = steps.steady_extent();
  if (!main_ || !steady || run.timeline->samples.empty()) return {};
  const bool is_capture = find_member(run.metadata, kCapturedKey).has_value();
  std::string text;
  const auto tell = [&](std::string_view end, Interval span) {
    if (span.length() < std::max(kShortestStall, 5 * *steps.median)) return;
    const PythonProfile profile = profile_in({span});
    const Culprit culprit = culprit_of(profile);
    if (culprit.own() == nullptr || culprit.passes_through({"<frozen importlib"})) return;
    text += fmt::format("No steady step is in the {} {}. {} ", end, format_duration(span.length()),
                        sentences_on(profile, culprit));
  };
  if (is_capture) tell("first", {0, steady->begin});
  const bool has_died = find_member(run.metadata, kExitStatusKey).value_or("0") != "0";
  if (is_capture || has_died) tell("last", {steady->end, run.timeline->wall});
  return text;
}

}  // namespace warpsight
