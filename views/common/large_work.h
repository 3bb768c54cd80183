#pragma once

#include <QThreadPool>
#include <memory>

#include "views/common/background_task.h"

// Keeps the window responsive on large runs, without making it flicker on small ones.
namespace warpsight {

// Work on up to this many rows or events takes a few milliseconds.
inline constexpr std::size_t kFewRows = 1000;
inline constexpr std::size_t kFewEvents = 10'000;

// Does quick work on the spot and any other through `task`. Either way, earlier work is dropped.
inline void start_unless_quick(BackgroundTask* task, bool is_quick, BackgroundTask::Work work) {
  if (!is_quick) return task->start(std::move(work));
  task->cancel();
  Progress unwatched;
  if (const BackgroundTask::Delivery delivery = work(unwatched)) delivery();
}

// Shares a value that is then freed off the GUI thread, since a million rows take a while to free.
template <class T>
std::shared_ptr<T> own_large(std::unique_ptr<T> value) {
  return {value.release(),
          [](T* old) { QThreadPool::globalInstance()->start([old] { delete old; }); }};
}

template <class T>
std::shared_ptr<const T> share_large(T value) {
  return own_large(std::make_unique<T>(std::move(value)));
}

}  // namespace warpsight
