#pragma once

#include <QStringList>
#include <functional>
#include <future>

#include "analysis/steps/scope.h"
#include "app/engine/open.h"

namespace warpsight {

struct Reader {
  std::function<Profile(Progress&)> read;
  bool reads_all = true;
};

// A run that is cut to a scope says so in its label.
Reader reader_of(const QStringList& paths, const Scope& scope = {});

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
