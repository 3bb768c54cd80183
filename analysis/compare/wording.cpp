#include "analysis/compare/wording.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/ranges.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/python_rows.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Unlike share_of, it is large when the whole is 0.
double ratio_of(Nanos part, Nanos whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<Nanos>(whole, 1));
}

std::string capitalised(std::string_view word) {
  std::string text(word);
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

// The parts that are at least a share of the largest.
std::vector<std::string> main_parts(const std::vector<Comparison::Part>& parts, double least) {
  std::vector<std::string> texts;
  for (const Comparison::Part& part : parts) {
    if (part.delta == 0 || ratio_of(std::abs(part.delta), std::abs(parts[0].delta)) < least) break;
    // "In ops" and "Outside ops" need a noun in a sentence.
    std::string text = (part.key.ends_with("_ops") ? "time " : "") + mid_sentence(part.title) +
                       " " + format_change(part.delta);
    std::vector<std::string> causes = main_parts(part.causes, 0.1);
    causes.resize(std::min<std::size_t>(causes.size(), 3));
    if (!causes.empty()) text += fmt::format(" ({})", fmt::join(causes, ", "));
    texts.push_back(std::move(text));
  }
  return texts;
}

// "7 pairs of runs, taking turns"
std::string runs_behind(const Comparison& comparison) {
  if (!comparison.pairs)
    return fmt::format("{} runs against {}", comparison.sides[kBefore].samples,
                       comparison.sides[kAfter].samples);
  const Comparison::Pairs& pairs = *comparison.pairs;
  return fmt::format("{} pairs of runs{}", pairs.count,
                     pairs.took_turns == pairs.count ? ", taking turns"
                     : pairs.took_turns > 0
                         ? fmt::format(", {} of them taking turns", pairs.took_turns)
                         : "");
}

std::string how_pairs_ran(const Comparison::Pairs& pairs) {
  std::string text;
  if (pairs.are_timed) {
    text = fmt::format(
        " Step time is measured with capture off, and all else in {}{} early steps of each run.",
        pairs.has_set_up ? "the set-up and " : "", pairs.recorded_steps);
  } else if (pairs.recorded_steps > 0) {
    text = fmt::format(" At most {} steps of each run were recorded.", pairs.recorded_steps);
  }
  if (pairs.sampled > 0) {
    text += fmt::format(
        " In {}, a sample of the steps gives the usual time, and any that stand out count in full.",
        format_count(static_cast<std::int64_t>(pairs.sampled), "pair"));
  }
  if (pairs.took_turns == pairs.count) return text;
  return fmt::format("{} {} ran one after another ({}).", text,
                     pairs.took_turns == 0 ? "The sides" : "In the pairs with no turns, the sides",
                     pairs.why_no_turns);
}

std::string with_runs(const Comparison& comparison, const MetricChange& change) {
  const std::string text = fmt::format("{}: the 95 % interval of the change is {}",
                                       runs_behind(comparison), describe_interval(change));
  const std::string matters = fmt::format("±{:g} %", comparison.min_change * 100);
  if (comparison.verdict == Verdict::Same)
    return fmt::format("{}, inside the {} that matters.", text, matters);
  if (comparison.verdict != Verdict::Inconclusive) return text + ".";
  const std::optional<std::size_t> needed = runs_needed(change, comparison.min_change);
  return fmt::format("{}. These runs could have shown a change of {} or more. {}", text,
                     format_share(detectable_change(change, comparison.min_change)),
                     needed ? fmt::format("About {} runs a side would settle it.", *needed)
                            : fmt::format("More runs narrow the interval, but if the change stays "
                                          "this near {}, 200 a side would not settle it.",
                                          matters));
}

std::string without_runs(const Comparison& comparison, const MetricChange& change) {
  const auto& [before, after] = comparison.sides;
  std::string text =
      before.samples + after.samples == 2
          ? "One run a side"
          : fmt::format("{} against {}",
                        format_count(static_cast<std::int64_t>(before.samples), "run"),
                        after.samples);
  text += ", so run-to-run noise is unmeasured";
  if (comparison.verdict == Verdict::Inconclusive) {
    text += fmt::format(
        " and only a change beyond {:.3g} % is called",
        (detectable_change(change, comparison.min_change) + comparison.call_error) * 100);
  }
  text += ". Three runs a side give an interval.";
  if (comparison.evidence != Evidence::Steps || comparison.is_timed() || !comparison.kinds.empty())
    return text;
  const auto spread = [](const Comparison::Side& side) {
    const std::string shortest = format_duration(side.steps.front());
    const std::string longest = format_duration(side.steps.back());
    return shortest == longest ? shortest : shortest + " to " + longest;
  };
  return fmt::format("{} Steps take {} before and {} after.", text, spread(before), spread(after));
}

// Whether the row changed more by the number of its calls than by the time of each.
bool calls_explain(const RowChange& row) {
  if (row.match != Match::Same || row.by_step || !(row.before->calls > 0) ||
      !(row.after->calls > 0))
    return false;
  const double of_calls = std::log(ratio_of(*row.after->calls, *row.before->calls));
  return std::abs(of_calls) > std::abs(std::log(row.time.ratio().value_or(1)) - of_calls);
}

// "became 2.02× faster"
std::string what_happened(const RowChange& row) {
  const MetricChange& change = row.ranked();
  if (change.before == 0) return row.before ? "now takes time" : "is new";
  if (change.after == 0) return row.after ? "no longer takes time" : "is gone";
  if (calls_explain(row))
    return fmt::format("has {} in place of {}", format_count(*row.after->calls, "call"),
                       format_count(*row.before->calls));
  const std::string ratio = format_ratio(change.ratio().value_or(1));
  if (ratio == "same") return "hardly moved";
  const std::string how = row.match == Match::Fused   ? "was fused, and is "
                          : row.match == Match::Split ? "was split, and is "
                                                      : "became ";
  return how + ratio;
}

std::string amount_of(const RowChange& row, std::size_t ranks) {
  std::string text = format_change(*row.ranked().delta()) + (row.by_step ? " a step" : "");
  if (ranks > 1) text += fmt::format(", summed over {} ranks", ranks);
  if (!calls_explain(row) && row.before && row.after && row.before->calls && row.after->calls &&
      !row.by_step && row.match == Match::Same && *row.before->calls != *row.after->calls) {
    text += fmt::format(", {} → {} calls", format_count(*row.before->calls),
                        format_count(*row.after->calls));
  }
  const bool may_be_noise =
      row.ranked().interval && !row.ranked().is_called() && row.before && row.after;
  return fmt::format("({}{})", text, may_be_noise ? ", which may be noise" : "");
}

// The Python function whose change is most of one that lies in the GPU's idle time.
std::optional<Remark> python_behind_idle_time(const Comparison& comparison) {
  if (comparison.explanation.empty() || comparison.explanation[0].key != "gpu_idle" ||
      comparison.is_unrelated || !comparison.metric(*comparison.headline).is_called())
    return std::nullopt;
  const auto row = std::ranges::find(comparison.host, kPythonOutsideOps, &RowChange::reason);
  if (row == comparison.host.end() || row->ranked().data_missing ||
      share_of(row->ranked().delta().value_or(0), comparison.explanation[0].delta) < 0.5)
    return std::nullopt;
  return Remark{row->short_name, fmt::format(" {} {}.", what_happened(*row),
                                             amount_of(*row, comparison.sides[kAfter].ranks))};
}

}  // namespace

std::string signed_share(double share) {
  return (share < 0 ? "−" : "+") + format_share(std::abs(share));
}

std::string before_and_after(const MetricChange& change) {
  const auto text = [](MaybeNanos time) {
    return time ? format_duration(*time) : std::string(kUnknown);
  };
  return text(change.before) + " → " + text(change.after);
}

std::string describe_change(const MetricChange& change) {
  if (!change.delta()) return "only one side has it";
  if (change.data_missing) return format_change(*change.delta()) + " · not comparable";
  const bool has_ratio = change.ratio() && change.after > 0 && *change.delta() != 0;
  return format_change(*change.delta()) + (has_ratio ? " · " + format_ratio(*change.ratio()) : "");
}

std::string remarks_sentence(const Comparison& comparison) {
  std::string text;
  for (const Remark& remark : remarks_on(comparison))
    text += (text.empty() ? "" : " ") + remark.name + remark.rest;
  return text;
}

std::string verdict_title(const Comparison& comparison) {
  return comparison.is_unrelated ? "Unrelated" : capitalised(verdict_name(comparison.verdict));
}

std::string headline_sentence(const Comparison& comparison) {
  if (comparison.is_unrelated) return "these look like profiles of different programs";
  if (!comparison.headline) return "the two sides have no total in common";
  const MetricChange& change = comparison.metric(*comparison.headline);
  const std::string what =
      mid_sentence(metric_title(*comparison.headline)) +
      (comparison.by_step && !comparison.kinds.empty() ? " at equal batch" : "");
  if (*change.delta() == 0) return fmt::format("{} did not change", what);
  const double size = std::abs(change.ratio().value_or(0) - 1);
  const std::string amount = change.ratio() && size >= 0.0005
                                 ? format_share(size)
                                 : format_duration(std::abs(*change.delta()));
  const std::string_view direction = *change.delta() < 0 ? "fell" : "rose";
  if (change.data_missing)
    return fmt::format("{} is {} {}, but that cannot be trusted", what, amount,
                       *change.delta() < 0 ? "lower" : "higher");
  if (change.ratio() > 3) return fmt::format("{} rose {:.1f}-fold", what, *change.ratio());
  return fmt::format("{} {} by {}", what, direction, amount);
}

std::string evidence_sentence(const Comparison& comparison) {
  if (comparison.is_unrelated) return "No verdict is given.";
  if (!comparison.headline) return "Only rows can be compared.";
  const MetricChange& change = comparison.metric(*comparison.headline);
  const auto warns_of = [&](std::string_view code) {
    return std::ranges::count(comparison.warnings, code, &Comparison::Warning::code) > 0;
  };
  if (change.data_missing && comparison.has_failed_run)
    return "A run failed, so no verdict is given.";
  if (change.data_missing)
    return warns_of("different_work")  ? "Unequal work could explain the change."
           : warns_of("recorder_cost") ? "The cost of recording could explain the change."
           : warns_of("busy_machine") && !comparison.pairs
               ? "Other programs could explain the change."
               : "Missing data or unequal work could explain the change.";
  std::string text =
      change.interval ? with_runs(comparison, change) : without_runs(comparison, change);
  const std::size_t warm_up =
      comparison.sides[kBefore].warm_up_steps + comparison.sides[kAfter].warm_up_steps;
  if (comparison.pairs) text += how_pairs_ran(*comparison.pairs);
  if (comparison.by_step && warm_up > 0 && !comparison.is_timed())
    text += " Warm-up steps are left out.";
  if (comparison.by_step && comparison.steps_are_guessed)
    text += " The steps are guessed from what repeats.";
  if (comparison.verdict != Verdict::Slower && !comparison.other_losses.empty())
    text += " But " + describe_loss(comparison.other_losses[0]) + ".";
  return text;
}

std::string describe_loss(const Comparison::Loss& loss) {
  return fmt::format("{} rose by {}", loss.what, format_duration(loss.growth));
}

std::vector<TitledChange> figures_to_show(const Comparison& comparison) {
  std::vector<TitledChange> figures;
  const MetricChange& step = comparison.metric(MetricKey::StepTime);
  for (const MetricKey key : kMetricKeys) {
    const MetricChange& change = comparison.metric(key);
    // Steps that follow each other closely would only show their time twice.
    const bool repeats_step =
        key == MetricKey::StepPeriod && key != comparison.headline &&
        (!change.delta() || (*change.before - *step.before <= *step.before / 50 &&
                             *change.after - *step.after <= *step.after / 50));
    if ((!change.before && !change.after) || repeats_step) continue;
    // The length of a recording of a few steps is not the program's.
    if (comparison.pairs && comparison.pairs->recorded_steps > 0 && key != comparison.headline) {
      if (key != MetricKey::Wall)
        figures.push_back({fmt::format("Recorded {}", mid_sentence(metric_title(key))), &change});
      continue;
    }
    figures.insert(key == comparison.headline ? figures.begin() : figures.end(),
                   {std::string(metric_title(key)), &change});
    if (key != MetricKey::StepTime) continue;
    for (const Comparison::OfKind& of : comparison.kinds) {
      const auto rate = [&of](std::size_t side) {
        return format_count(saturated(*of.tokens_per_second[side]));
      };
      // With one kind of step, its time is the step time.
      if (comparison.kinds.size() == 1) figures.pop_back();
      figures.push_back(
          {capitalised(step_kind_name(of.kind)) + " step time", &of.time,
           of.tokens_per_second[kBefore] ? rate(kBefore) + " → " + rate(kAfter) : ""});
    }
  }
  return figures;
}

std::string explanation_sentence(const Comparison& comparison) {
  if (comparison.explanation.empty() || comparison.metric(*comparison.headline).data_missing)
    return {};
  std::vector<Comparison::Part> recorded = comparison.explanation;
  if (recorded.back().key == kUnrecordedPart) {
    const Nanos rest = recorded.back().delta;
    const MetricChange& headline = comparison.metric(*comparison.headline);
    const Nanos change = *headline.delta();
    recorded.pop_back();
    const bool may_matter = ratio_of(std::abs(change), *headline.before) > comparison.min_change;
    if (may_matter && std::abs(rest) > std::abs(change) / 2)
      return fmt::format("The recorded steps change by {}, so they are a poor guide to the cause.",
                         format_change(change - rest));
    if (!headline.is_called()) return {};
  }
  const std::vector<std::string> parts = main_parts(recorded, 0.02);
  if (parts.empty() || comparison.is_unrelated) return {};
  std::string text = (comparison.is_timed() ? "In the recorded steps, the" : "The") +
                     std::string(" change is made up of ") + listed(parts) + ".";
  if (const auto& late = comparison.late_rank)
    text += fmt::format(" The others wait for rank {}, whose own time rose by {}.", late->first,
                        format_duration(late->second));
  return text;
}

std::string side_title(const Comparison::Side& side) {
  if (!side.command.empty()) return side.command;
  if (side.labels.size() < 2) return side.labels.empty() ? "" : side.labels[0];
  return fmt::format("{} and {} more", side.labels[0], side.labels.size() - 1);
}

std::string measure_title(RowMeasure measure, bool by_step) {
  constexpr std::array<std::string_view, 4> kTitles = {"GPU time", "Self CPU time", "CPU time",
                                                       "Median time"};
  return std::string(kTitles[index_of(measure)]) + (by_step ? " per step" : "");
}

std::string describe_match(const RowChange& row) {
  const bool reason_says_all = row.match == Match::Same || row.match == Match::Added ||
                               row.match == Match::Removed || row.match == Match::Unknown;
  return reason_says_all ? row.reason : fmt::format("{}: {}", match_name(row.match), row.reason);
}

std::string describe_interval(const MetricChange& change) {
  if (!change.interval) return {};
  const auto [low, high] = *change.interval;
  if (change.before == 0) return format_change(low) + " to " + format_change(high);
  return signed_share(ratio_of(low, *change.before)) + " to " +
         signed_share(ratio_of(high, *change.before));
}

std::vector<Remark> remarks_on(const Comparison& comparison) {
  constexpr std::size_t kMostRemarks = 3;
  constexpr double kWorthMention = 0.2;  // Of the largest change.
  if (std::optional<Remark> remark = python_behind_idle_time(comparison))
    return {std::move(*remark)};
  const RowChanges& rows = comparison.main_rows();
  const Nanos largest = rows.empty() ? 0 : rows[0].ranked().delta().value_or(0);
  if (largest == 0 || rows[0].ranked().data_missing || comparison.is_unrelated ||
      comparison.main_measure() != comparison.measure)
    return {};
  // A collective that takes longer is only a sign of the late rank.
  if (comparison.late_rank) return {};
  // Rows do not explain a change that lies in the GPU's idle time.
  if (!comparison.explanation.empty() && comparison.explanation[0].key == "gpu_idle" &&
      std::abs(largest) < std::abs(comparison.explanation[0].delta) / 10)
    return {};
  const Nanos total = comparison.main_total().before.value_or(0);
  if (std::abs(largest) < total / 500) return {};
  // A row that only one side's cut list has may hide a larger change than any that is known.
  for (const RowChange& row : rows) {
    const Nanos time = row.ranked().before.value_or(row.ranked().after.value_or(0));
    if (row.match == Match::Unknown && time > 2 * std::abs(largest))
      return {{row.short_name, fmt::format(" takes {} and is {}, so the largest change is unknown.",
                                           format_duration(time), row.reason)}};
  }
  std::vector<Remark> remarks;
  for (const RowChange& row : rows) {
    if (row.name == kOutsideAnyOp && comparison.measure == RowMeasure::GpuSelf) continue;
    const Nanos delta = row.ranked().delta().value_or(0);
    if (remarks.size() == kMostRemarks ||
        ratio_of(std::abs(delta), std::abs(largest)) < kWorthMention)
      break;
    const double share = total > 0 ? ratio_of(*row.ranked().before, total) : 0;
    const bool hides =
        remarks.size() == 1 && share >= 0.5 && (delta < 0) != (largest < 0) &&
        !comparison.metric(comparison.headline.value_or(MetricKey::Wall)).is_called();
    const std::string amount = amount_of(row, comparison.sides[kAfter].ranks);
    remarks.push_back(
        {row.name == kOutsideAnyOp ? "The work outside any op" : row.short_name,
         hides ? fmt::format(", with {:.0f} % of the time, hides it {}.", share * 100, amount)
               : fmt::format(" {} {}.", what_happened(row), amount)});
  }
  if (const std::optional<RowChange>& layer = comparison.changed_layer;
      layer && !remarks.empty() &&
      ratio_of(std::abs(layer->ranked().delta().value_or(0)), std::abs(largest)) >= kWorthMention) {
    remarks.push_back(
        {layer->short_name, fmt::format(" is the layer that changed most {}.",
                                        amount_of(*layer, comparison.sides[kAfter].ranks))});
  }
  return remarks;
}

}  // namespace warpsight
