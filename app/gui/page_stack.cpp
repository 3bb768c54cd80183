#include "app/gui/page_stack.h"

#include <algorithm>

#include "views/common/widgets.h"

namespace warpsight {

PageStack::PageStack(const PageContext& context) : workspace_(context.workspace) {
  for (const PageKind& each : page_kinds()) {
    PageController* controller = each.make(context);
    controller->setParent(this);
    addWidget(controller->widget());
    connect(controller, &PageController::runs_on_show_changed, this, &PageStack::changed);
    QPushButton* opener = button({}, "tab", [this, &each] { show_page(each.name); });
    opener->setCheckable(true);
    pages_.push_back({&each, controller, opener});
  }
  last_of_one_run_ = &*std::ranges::find(pages_, PageNeeds::ARun,
                                         [](const Entry& page) { return page.kind->needs; });
  connect(&workspace_, &Workspace::page_wanted, this, &PageStack::show_page);
  connect(&workspace_, &Workspace::choice_changed, this, [this] {
    current().show();
    update_buttons();
    emit changed();
  });
  connect(&workspace_, &Workspace::preview_changed, this,
          [this] { is_on_offer(kind()) ? update_buttons() : show_page({}); });
  // Or a hidden page, laid out for no run, would squeeze the list of runs and widen the window.
  setMinimumWidth(960);
}

bool PageStack::is_on_offer(const PageKind& page) const {
  const std::size_t runs = workspace_.session().runs().size();
  if (page.needs == PageNeeds::NoRuns) return runs == 0;
  if (page.needs == PageNeeds::APreview) return workspace_.preview() != nullptr;
  if (page.needs == PageNeeds::TwoRuns && workspace_.what_if()) return true;
  return runs >= (page.needs == PageNeeds::TwoRuns ? 2U : page.needs == PageNeeds::ARun ? 1U : 0U);
}

void PageStack::show_page(const QString& name) {
  const auto wanted = std::ranges::find_if(pages_, [&](const Entry& page) {
    return page.kind->name == name && is_on_offer(*page.kind);
  });
  current_ = wanted != pages_.end() ? &*wanted
             : workspace_.current() ? last_of_one_run_
                                    : &pages_.front();
  if (shows_one_run()) last_of_one_run_ = current_;
  current().show();  // First, so that its work runs while the page is laid out.
  setCurrentWidget(current().widget());
  currentWidget()->setFocus();
  update_buttons();
  emit changed();
}

void PageStack::update_buttons() {
  for (const Entry& page : pages_) {
    const QString own = page.controller->title();
    const bool lacks_a_run = page.kind->needs == PageNeeds::TwoRuns && !is_on_offer(*page.kind);
    page.button->setText(own.isEmpty() ? tr(page.kind->title).remove('&') : own);
    page.button->setChecked(&page == current_);
    page.button->setEnabled(is_on_offer(*page.kind));
    page.button->setVisible(is_on_offer(*page.kind) || (lacks_a_run && workspace_.current()));
    page.button->setToolTip(lacks_a_run ? tr("Needs two runs: open or paste another.")
                                        : page.kind->keys);
  }
}

}  // namespace warpsight
