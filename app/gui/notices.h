#pragma once

#include <QObject>
#include <QStringList>
#include <memory>
#include <vector>

#include "storage/model/run.h"

class QMainWindow;

namespace warpsight {

class Banner;
class LineLabel;
class PageStack;
class Workspace;
struct Opened;

// What the window says around the page on show: its title, the status line, and a banner for errors
// and for what was repaired or lost.
class Notices : public QObject {
 public:
  Notices(QMainWindow& window, Workspace& workspace, const PageStack& pages);

  Banner* banner() const { return banner_; }

 private:
  void note_passed_over(const Opened& opened);
  void show_status();
  void show_warnings();

  QMainWindow& window_;
  Workspace& workspace_;
  const PageStack& pages_;
  Banner* banner_;
  LineLabel* status_;
  QStringList passed_over_;  // Until the banner has shown them.
  std::vector<std::weak_ptr<const Run>> warned_of_;
};

}  // namespace warpsight
