#include "views/common/fact_grid.h"

#include <QGridLayout>

#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {

QLayout* fact_grid(std::span<const Attribute> facts) {
  constexpr std::size_t kMostFacts = 60;
  auto* grid = new QGridLayout;
  grid->setHorizontalSpacing(10);
  grid->setVerticalSpacing(3);
  grid->setColumnStretch(1, 1);
  int row = 0;
  for (const Attribute& fact : facts.first(std::min(facts.size(), kMostFacts))) {
    auto* name = new LineLabel(one_line(fact.name), "quiet");
    name->setFixedWidth(126);
    grid->addWidget(name, row, 0, Qt::AlignTop);
    const QString text = one_line(fact.text);
    grid->addWidget(
        fact.text.starts_with(kUnknown) ? paragraph(text, "quiet") : new LineLabel(text), row++, 1);
  }
  if (facts.size() > kMostFacts)
    grid->addWidget(
        new LineLabel(QObject::tr("and %1 more").arg(facts.size() - kMostFacts), "quiet"), row, 0,
        1, 2);
  return grid;
}

}  // namespace warpsight
