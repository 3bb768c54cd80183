#pragma once

#include <QStringList>
#include <functional>
#include <future>

#include "app/workflow/open.h"

namespace warpsight {

std::function<Profile(Progress&)> reader_of(const QStringList& paths);

// Reads the inputs of the command line while the window is still being made.
class HeadStart {
 public:
  explicit HeadStart(const std::function<Profile(Progress&)>& read);
  HeadStart(const HeadStart&) = delete;
  HeadStart& operator=(const HeadStart&) = delete;
  ~HeadStart() { progress_.cancel(); }

  // Waits for the result, once. `shown` follows the reading, and can cancel it.
  Profile finish(Progress& shown);

 private:
  Progress progress_;
  std::future<Profile> result_;
};

}  // namespace warpsight
