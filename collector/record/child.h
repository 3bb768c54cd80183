#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <map>

#include "collector/record/recorder.h"
#include "collector/record/system.h"

namespace warpsight::collector {

// Our environment, with those of `changes` that are "NAME=value" on top.
using Environment = std::map<std::string, std::string>;
Environment environment_with(const std::vector<std::string>& changes);

// A program that is running. Watcher::on_output says how it is connected to us.
class Child {
 public:
  // Throws Error if it cannot be started.
  Child(const Program& program, const Environment& environment, const Watcher& watcher);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  // Passes on the program's output and requests to stop. Returns whether it has ended.
  bool wait_for(std::chrono::milliseconds time);
  void send(int signal) const;
  // Call it once, after wait_for() has returned true.
  Ending reap();

 private:
  void follow_parent(const Environment& environment);
  void forward_signals();
  void restore_signals();
  void pass_on_output();

  const Watcher& watcher_;
  pid_t pid_ = 0;
  bool is_parent_ = false;
  std::atomic<bool> gives_up_ = false;
  Descriptor output_;
  Stop stop_sent_ = Stop::No;
  std::map<int, struct sigaction> old_actions_;
  std::chrono::steady_clock::time_point started_;
  std::future<std::chrono::steady_clock::time_point> ended_;
};

}  // namespace warpsight::collector
