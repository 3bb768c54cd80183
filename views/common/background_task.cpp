#include "views/common/background_task.h"

#include <thread>

#include "views/common/qt_text.h"

namespace warpsight {

struct BackgroundTask::Job {
  Progress progress;
  std::jthread thread;
};

BackgroundTask::BackgroundTask(QObject* parent) : QObject(parent) {
  connect(
      this, &BackgroundTask::thread_done, this, [](const Delivery& then) { then(); },
      Qt::QueuedConnection);
}

BackgroundTask::~BackgroundTask() {
  for (Job& job : jobs_) job.progress.cancel();
  jobs_.clear();
}

void BackgroundTask::start(Work work) {
  if (current_ != nullptr) current_->progress.cancel();
  Job* job = current_ = &jobs_.emplace_back();
  job->thread = std::jthread([this, job, work = std::move(work)] {
    Delivery delivery;
    try {
      delivery = work(job->progress);
    } catch (const Cancelled&) {
      delivery = {};
    } catch (const std::bad_alloc&) {
      delivery = [this] { emit failed(tr("There is not enough memory.")); };
    } catch (const std::exception& error) {
      delivery = [this, message = qt(error.what())] { emit failed(message); };
    }
    emit thread_done([this, job, delivery] { finish(job, delivery); }, QPrivateSignal());
  });
  emit started();
}

void BackgroundTask::cancel() {
  if (current_ == nullptr) return;
  std::exchange(current_, nullptr)->progress.cancel();
  emit ended();
}

const Progress* BackgroundTask::progress() const {
  return current_ == nullptr ? nullptr : &current_->progress;
}

void BackgroundTask::finish(Job* job, const Delivery& delivery) {
  const bool is_wanted = job == current_;
  jobs_.remove_if([job](const Job& other) { return &other == job; });
  if (!is_wanted) return;
  current_ = nullptr;
  if (delivery) delivery();
  emit ended();
}

}  // namespace warpsight
