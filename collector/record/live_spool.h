#pragma once

#include <chrono>

#include "collector/read/follower.h"
#include "collector/record/spool.h"

namespace warpsight::collector {

// What the captures of one recording share: its spool, its clock, its gate and its processes.
class LiveSpool {
 public:
  LiveSpool(Spool& files, OwnStream& own_stream);

  Spool& spool;
  OwnStream& own;

  spool::Ticks now() const { return spool::ticks_now(control_); }
  // A moment before the program started.
  spool::Ticks began() const {
    return first_anchor_.ticks -
           std::min(first_anchor_.ticks, ticks_in(std::chrono::milliseconds(100)));
  }
  spool::Ticks ticks_in(std::chrono::nanoseconds time) const;
  // Of a past time on CLOCK_MONOTONIC.
  spool::Ticks ticks_at(Nanos monotonic) const;
  Nanos nanos_in(spool::Ticks ticks) const;

  // The gate is open from each open_gate() to its close_gate(). Gives the time from which every
  // part of the collector has noticed.
  spool::Ticks open_gate();
  void close_gate();
  bool is_gate_open() const { return control_.gate.state().is_open(); }

  // Reads what the streams have gained.
  void follow();
  const spool::Follower::Processes& processes() const { return follower_.processes(); }
  bool is_alive(const spool::FollowedProcess& process) const {
    return alive_.contains(process.pid);
  }
  // Finds out which processes have ended, and forgets what is older than `time`.
  void tidy(spool::Ticks time);

 private:
  double nanos_per_tick() const;

  spool::Control& control_;
  spool::Anchor first_anchor_;
  int openers_ = 0;
  spool::Ticks open_since_ = 0;
  spool::Follower follower_;
  Spool::Positions followed_;
  std::set<std::int64_t> alive_;
};

}  // namespace warpsight::collector
