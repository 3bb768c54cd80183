#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "base/error.h"

namespace warpsight {

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

// Shared between long work and whoever shows it. The display polls, so reporting costs a store.
class Progress {
 public:
  void begin(std::string stage) {
    const std::scoped_lock lock(mutex_);
    stage_ = std::move(stage);
    fraction_ = -1;
  }
  // Throws Cancelled once cancel() has been called.
  void advance(double fraction) {
    fraction_ = fraction;
    check();
  }
  void check() const {
    if (stop_.stop_requested()) throw Cancelled();
  }

  void cancel() { stop_.request_stop(); }
  std::stop_token stop_token() const { return stop_.get_token(); }

  std::string stage() const {
    const std::scoped_lock lock(mutex_);
    return stage_;
  }
  // Of the current stage, from 0 to 1. Negative when it is not known.
  double fraction() const { return fraction_; }

 private:
  mutable std::mutex mutex_;
  std::string stage_;
  std::atomic<double> fraction_ = -1;
  std::stop_source stop_;
};

}  // namespace warpsight
