#include "views/pages/compare/verdict_header.h"

#include "analysis/compare/wording.h"
#include "analysis/memory/memory_change.h"
#include "analysis/memory/memory_wording.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

QWidget* card_of(std::string_view title, const std::string& figures, const std::string& note,
                 const char* look) {
  QWidget* card = surface("card");
  auto* label = new LineLabel(qt(figures), "figure");
  label->setMinimumWidth(200);
  column_layout(
      card, {14, 7, 14, 7}, 2,
      {new LineLabel(qt(title), "quiet"), label, new LineLabel(qt(note), look), kStretch});
  return card;
}

QWidget* metric_card(const TitledChange& figure) {
  const MetricChange& change = *figure.change;
  const std::string interval = describe_interval(change);
  // Colour is a claim, so a change that was not called stays grey.
  return card_of(
      figure.title + (interval.empty() ? "" : " · " + interval), before_and_after(change),
      describe_change(change) + (figure.rates.empty() ? "" : " · " + figure.rates + " tokens/s"),
      change.verdict == Verdict::Faster   ? "faster"
      : change.verdict == Verdict::Slower ? "slower"
                                          : "quiet");
}

QWidget* launch_card(std::int64_t before, std::int64_t after) {
  return card_of(
      "Kernel launches", format_count(before) + " → " + format_count(after),
      after == before ? "same" : (after > before ? "+" : "") + format_count(after - before),
      "quiet");
}

QWidget* memory_card(const MemoryChange& change) {
  const bool ran_out = change.before.ran_out || change.after.ran_out;
  const std::string delta = change.delta() == 0 ? "same" : format_byte_change(change.delta());
  QWidget* card = card_of(
      "Peak memory", format_bytes(change.before.peak) + " → " + format_bytes(change.after.peak),
      !change.doubt.empty() ? "not comparable" : delta + (ran_out ? " · ran out of memory" : ""),
      "quiet");
  card->setToolTip(plain_tooltip(qt(memory_change_sentence(change))));
  return named("memory_card", card);
}

QWidget* remarks_card(const std::vector<Remark>& remarks) {
  QWidget* card = surface("card");
  QVBoxLayout* layout = column_layout(card, {14, 7, 14, 7}, 2);
  for (const Remark& remark : remarks) {
    auto* line =
        new LineLabel(one_line(remark.name + remark.rest), layout->isEmpty() ? "title" : "");
    line->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    layout->addWidget(line);
  }
  return card;
}

QWidget* warning_card(const std::vector<Comparison::Warning>& warnings) {
  QWidget* card = surface("warning-card");
  QVBoxLayout* layout = column_layout(card, {14, 7, 14, 7}, 2);
  for (const Comparison::Warning& warning : warnings) {
    auto* title = new LineLabel(one_line(warning.title), "warning");
    if (warnings.size() == 1) {
      add_items(layout, {title, paragraph(one_line(warning.message))});
    } else {
      // More than two would push the timelines down if they wrapped.
      QLabel* message = warnings.size() == 2 ? paragraph(one_line(warning.message))
                                             : new LineLabel(one_line(warning.message));
      message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
      QHBoxLayout* line = row_layout(nullptr, {}, 8, {title, {message, 1}});
      line->setAlignment(title, Qt::AlignTop);
      layout->addLayout(line);
    }
  }
  layout->addStretch();
  return card;
}

}  // namespace

VerdictHeader::VerdictHeader()
    : verdict_(named("verdict", new LineLabel)),
      sentence_(named("headline", new LineLabel({}, "headline"))),
      evidence_(named("evidence", paragraph({}, "quiet"))),
      remarks_(named("remarks", new LineLabel)),
      top_(row_layout(nullptr, {}, 8, {verdict_, sentence_, kStretch})),
      second_(row_layout(nullptr, {}, 8, {{evidence_, 1}})),
      cards_(row_layout(nullptr, {0, 2, 0, 2}, 10)) {
  remarks_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  column_layout(this, {14, 6, 14, 6}, 4, {top_, second_, cards_, remarks_});
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void VerdictHeader::add_action(QWidget* control) {
  top_->addWidget(control);
}

void VerdictHeader::add_control(QWidget* control) {
  second_->addWidget(control, 0, Qt::AlignVCenter);
}

void VerdictHeader::show_waiting(const QString& text) {
  set_look(verdict_, "headline-neutral");
  verdict_->setText(text);
  for (QLabel* label : std::initializer_list<QLabel*>{sentence_, evidence_, remarks_})
    label->clear();
}

void VerdictHeader::show_snapshots(const MemoryChange& change) {
  show_waiting(qt(describe_peaks(change)).section(", from ", 0, 0));  // The card has the rest.
  evidence_->setText(change.doubt.empty() ? tr("Memory snapshots have no time to compare.")
                                          : qt(change.doubt));
  clear_layout(cards_);
  add_items(cards_, {{memory_card(change), 1}, {kStretch, 2}});
}

void VerdictHeader::show_comparison(const Comparison& comparison) {
  if (comparison.memory && comparison.memory->is_of_snapshots)
    return show_snapshots(*comparison.memory);
  const Verdict verdict = comparison.verdict;
  const QString sign = verdict == Verdict::Faster ? "▼ " : verdict == Verdict::Slower ? "▲ " : "";
  verdict_->setText(sign + qt(verdict_title(comparison)) + ":");
  set_look(verdict_, verdict == Verdict::Faster   ? "headline-faster"
                     : verdict == Verdict::Slower ? "headline-slower"
                                                  : "headline-neutral");
  sentence_->setText(qt(headline_sentence(comparison)));
  evidence_->setText(qt(evidence_sentence(comparison)));
  const std::string remarks = remarks_sentence(comparison);
  remarks_->setText(one_line(remarks.empty() ? explanation_sentence(comparison) : remarks));
  remarks_->setVisible(!remarks_->text().isEmpty());
  clear_layout(cards_);
  for (const TitledChange& figure : figures_to_show(comparison)) {
    if (cards_->count() < (comparison.warnings.empty() ? 4 : 3) - (comparison.memory ? 1 : 0))
      cards_->addWidget(metric_card(figure), 1);
  }
  if (comparison.memory) cards_->addWidget(memory_card(*comparison.memory), 1);
  const auto& [before, after] = comparison.sides;
  if (before.launches && after.launches && cards_->count() < (comparison.warnings.empty() ? 5 : 3))
    cards_->addWidget(launch_card(*before.launches, *after.launches), 1);
  if (!remarks.empty() && cards_->count() + (comparison.warnings.empty() ? 0 : 1) < 3) {
    cards_->addWidget(remarks_card(remarks_on(comparison)), 2);
    remarks_->hide();
  }
  if (const std::string on_path = path_sentence(comparison); !on_path.empty()) {
    remarks_->setText((remarks_->isHidden() ? QString() : remarks_->text() + ' ') +
                      one_line(on_path));
    remarks_->show();
  }
  if (!comparison.warnings.empty()) cards_->addWidget(warning_card(comparison.warnings), 2);
  if (cards_->count() < 3 && remarks.empty()) cards_->addStretch(3 - cards_->count());
}

}  // namespace warpsight
