#pragma once

#include <QStackedWidget>
#include <vector>

#include "app/gui/pages/page_controller.h"
#include "app/gui/pages/registry.h"

class QPushButton;

namespace warpsight {

// Makes every page of the registry with its button, and shows one at a time.
class PageStack : public QStackedWidget {
  Q_OBJECT

 public:
  struct Entry {
    const PageKind* kind;
    PageController* controller;
    QPushButton* button;
  };

  explicit PageStack(const PageContext& context);

  const std::vector<Entry>& pages() const { return pages_; }
  PageController& current() const { return *current_->controller; }
  const PageKind& kind() const { return *current_->kind; }
  bool is_on_offer(const PageKind& page) const;
  bool shows_one_run() const { return current_->kind->needs == PageNeeds::ARun; }
  // As Workspace::page_wanted() asks.
  void show_page(const QString& name);

 signals:
  // Another page is on show, or the page shows other runs.
  void changed();

 private:
  void update_buttons();

  Workspace& workspace_;
  std::vector<Entry> pages_;
  const Entry* current_ = nullptr;
  const Entry* last_of_one_run_ = nullptr;
};

}  // namespace warpsight
