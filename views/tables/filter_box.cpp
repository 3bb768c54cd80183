#include "views/tables/filter_box.h"

#include <QLineEdit>

#include "base/error.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {

FilterBox::FilterBox() : field_(new QLineEdit) {
  auto* problem = new LineLabel({}, "slower");
  problem->setObjectName("filter_problem");
  problem->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  field_->setPlaceholderText(tr("Filter"));
  field_->setToolTip(tr("A regular expression (Ctrl+Shift+F)"));
  field_->setAccessibleName(tr("Filter by regular expression"));
  field_->setClearButtonEnabled(true);
  field_->setMaximumWidth(210);
  field_->setMinimumWidth(120);
  setFocusProxy(field_);
  row_layout(this, {}, 8, {{problem, 1}, {field_, 4}});
  connect(field_, &QLineEdit::textChanged, this, [this, problem](const QString& text) {
    try {
      filter_ = NameFilter(text.toStdString());
      problem->clear();
      emit changed();
    } catch (const Error& error) {
      problem->setText(one_line(error.what()));
    }
  });
}

void FilterBox::clear() {
  field_->clear();
}

}  // namespace warpsight
