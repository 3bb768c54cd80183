#include <algorithm>

#include "analysis/compare/wording.h"
#include "base/units.h"
#include "report/charts/charts.h"

namespace warpsight {
namespace {

constexpr double kWidth = 960;
constexpr double kMargin = 22;
constexpr double kInner = kWidth - 2 * kMargin;
constexpr double kGap = 12;

Drawing paragraph(std::string_view text, Ink ink) {
  constexpr double kSize = 13;
  constexpr auto kLetters = static_cast<std::size_t>(kInner / (kSize * kLetterWidth));
  Drawing lines{kInner};
  while (!text.empty()) {
    const std::size_t end =
        text.size() <= kLetters ? text.size() : std::min(text.rfind(' ', kLetters), text.size());
    lines.labels.push_back(
        {std::string(text.substr(0, end)), 0, lines.height + 9, kInner, ink, Align::Left, kSize});
    lines.height += 19;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

Drawing metric_cards(const Comparison& comparison) {
  constexpr double kCard = (kInner - 3 * kGap) / 4;
  constexpr double kText = kCard - 24;
  Drawing cards{kInner};
  double x = 0;
  for (const TitledChange& figure : figures_to_show(comparison)) {
    if (x + kCard > kInner + 1) break;
    const MetricChange& change = *figure.change;
    cards.height = 74;
    cards.boxes.push_back({x, 0, kCard, cards.height, Ink::Panel});
    cards.labels.push_back({figure.title, x + 12, 16, kText, Ink::Quiet});
    cards.labels.push_back(
        {before_and_after(change), x + 12, 37, kText, Ink::Text, Align::Left, 16});
    cards.labels.push_back({describe_change(change), x + 12, 58, kText,
                            ink_of(change.is_called() ? *change.delta() : 0)});
    x += kCard + kGap;
  }
  return cards;
}

Drawing side_by_side(Drawing left, Drawing right) {
  Drawing both{kInner};
  const double x = left.empty() ? 0 : kInner - right.width;
  both.place(std::move(left), 0, 0);
  both.place(std::move(right), x, 0);
  return both;
}

}  // namespace

Drawing summary_picture(const Comparison& comparison) {
  constexpr std::size_t kSteps = 7;
  Drawing picture{kWidth, 56};
  const auto add = [&picture](Drawing part, double gap) {
    if (!part.empty()) picture.place(std::move(part), kMargin, picture.height + gap);
  };
  const Verdict verdict = comparison.verdict;
  picture.labels.push_back({verdict_title(comparison) + ": " + headline_sentence(comparison),
                            kMargin, 34, kInner,
                            verdict == Verdict::Faster   ? Ink::Faster
                            : verdict == Verdict::Slower ? Ink::Slower
                                                         : Ink::Text,
                            Align::Left, 21, true});
  add(paragraph(
          side_title(comparison.sides[kBefore]) + " → " + side_title(comparison.sides[kAfter]),
          Ink::Quiet),
      0);
  add(paragraph(evidence_sentence(comparison), Ink::Quiet), 0);
  for (const Comparison::Warning& warning : comparison.warnings)
    add(paragraph(warning.title + ". " + warning.message, Ink::Slower), 4);
  add(metric_cards(comparison), kGap);
  add(paragraph(remarks_sentence(comparison), Ink::Text), kGap);
  const double width = comparison.explanation.empty() ? kInner : (kInner - 3 * kGap) / 2;
  add(side_by_side(parts_waterfall(comparison, width, kSteps),
                   rows_waterfall(comparison, width, kSteps)),
      kGap);
  add(samples_chart(comparison, kInner), kGap);
  add(comparison.matching ? step_chart(*comparison.matching, kInner)
                          : paired_bars(first_rows(comparison.main_rows(), 10), kInner),
      kGap);
  picture.height += kMargin;
  return picture;
}

}  // namespace warpsight
