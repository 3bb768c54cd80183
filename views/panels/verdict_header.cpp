#include "views/panels/verdict_header.h"

#include "analysis/tables/columns.h"
#include "analysis/units.h"
#include "views/qt_text.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

QWidget* metric_card(MetricKey key, const MetricChange& change) {
  const auto text = [](MaybeNanos time) { return qt(format_cell(to_cell(time), Unit::Duration)); };
  QWidget* card = surface("card");
  QVBoxLayout* layout = column_layout(card, {14, 9, 14, 9}, 3);
  layout->addWidget(new LineLabel(qt(metric_title(key)), "quiet"));
  auto* figures = new LineLabel(text(change.before) + " → " + text(change.after), "figure");
  figures->setMinimumWidth(200);
  layout->addWidget(figures);
  std::string note = change.delta() ? format_change(*change.delta()) : "only one side has it";
  if (change.ratio() && change.after > 0) note += " · " + format_ratio(*change.ratio());
  // Colour is a claim, so a change that was not called stays grey.
  layout->addWidget(new LineLabel(qt(note), change.verdict == Verdict::Faster   ? "faster"
                                            : change.verdict == Verdict::Slower ? "slower"
                                                                                : "quiet"));
  layout->addStretch();
  return card;
}

QWidget* warning_card(const std::vector<Comparison::Warning>& warnings) {
  QWidget* card = surface("warning-card");
  QVBoxLayout* layout = column_layout(card, {14, 9, 14, 9}, 3);
  for (const Comparison::Warning& warning : warnings) {
    if (warnings.size() == 1) {
      layout->addWidget(new LineLabel(one_line(warning.title), "warning"));
      layout->addWidget(paragraph(one_line(warning.message)));
    } else {
      QHBoxLayout* line = row_layout(nullptr, {}, 8);
      line->addWidget(new LineLabel(one_line(warning.title), "warning"));
      auto* message = new LineLabel(one_line(warning.message));
      message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
      line->addWidget(message, 1);
      layout->addLayout(line);
    }
  }
  layout->addStretch();
  return card;
}

}  // namespace

VerdictHeader::VerdictHeader()
    : verdict_(new LineLabel),
      sentence_(new LineLabel({}, "headline")),
      evidence_(new LineLabel({}, "quiet")),
      top_(row_layout(nullptr, {}, 8)),
      cards_(row_layout(nullptr, {0, 4, 0, 0}, 10)) {
  verdict_->setObjectName("verdict");
  sentence_->setObjectName("headline");
  evidence_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  top_->addWidget(verdict_);
  top_->addWidget(sentence_);
  top_->addStretch();
  QVBoxLayout* layout = column_layout(this, {14, 8, 14, 10}, 3);
  layout->addLayout(top_);
  layout->addWidget(evidence_);
  layout->addLayout(cards_);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void VerdictHeader::add_control(QWidget* control) {
  top_->addWidget(control);
}

void VerdictHeader::show_comparison(const Comparison& comparison) {
  const Verdict verdict = comparison.verdict;
  verdict_->setText(verdict == Verdict::Faster   ? tr("▼ Faster:")
                    : verdict == Verdict::Slower ? tr("▲ Slower:")
                    : verdict == Verdict::Same   ? tr("Same:")
                                                 : tr("Inconclusive:"));
  set_look(verdict_, verdict == Verdict::Faster   ? "headline-faster"
                     : verdict == Verdict::Slower ? "headline-slower"
                                                  : "headline-neutral");
  sentence_->setText(qt(headline_sentence(comparison)));
  evidence_->setText(
      qt(explanation_sentence(comparison) + " " + evidence_sentence(comparison)).trimmed());
  clear_layout(cards_);
  for (const MetricKey key : kMetricKeys) {
    const MetricChange& change = comparison.metric(key);
    const bool is_crowded = cards_->count() == 3 && !comparison.warnings.empty();
    if ((change.before || change.after) && !is_crowded)
      cards_->addWidget(metric_card(key, change), 1);
  }
  if (!comparison.warnings.empty()) cards_->addWidget(warning_card(comparison.warnings), 2);
  if (cards_->count() < 3) cards_->addStretch(3 - cards_->count());
}

}  // namespace warpsight
