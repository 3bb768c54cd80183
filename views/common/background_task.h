#pragma once

#include <QObject>
#include <QString>
#include <functional>
#include <list>

#include "base/progress.h"

namespace warpsight {

// Runs one piece of work at a time off the GUI thread, and delivers its result on it.
class BackgroundTask : public QObject {
  Q_OBJECT

 public:
  // The work returns what to do with its result. That is never called after a cancel.
  using Delivery = std::function<void()>;
  using Work = std::function<Delivery(Progress&)>;

  explicit BackgroundTask(QObject* parent);
  ~BackgroundTask() override;

  // Cancels earlier work, without waiting for it.
  void start(Work work);
  void cancel();
  // Of the running work, or nullptr.
  const Progress* progress() const;
  bool is_running() const { return progress() != nullptr; }

 signals:
  void started();
  void failed(const QString& message);
  // After the delivery, a failure or a cancel.
  void ended();
  // Carries a call from the work's thread to this object's.
  void thread_done(const std::function<void()>& then, QPrivateSignal);

 private:
  struct Job;

  void finish(Job* job, const Delivery& delivery);

  std::list<Job> jobs_;  // Cancelled ones stay until their threads end.
  Job* current_ = nullptr;
};

}  // namespace warpsight
