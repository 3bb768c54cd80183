#pragma once

#include <string>
#include <vector>

#include "app/engine/open.h"
#include "views/timeline/scene.h"

namespace warpsight {

// What can stand on one side of a comparison: one run, or all the runs of a folder or a job.
struct Side {
  std::string label;
  std::vector<OpenRun> runs;

  bool holds_same_runs(const Side& other) const;
};

// What one Open or Paste brought in, ready to show.
struct Arrival {
  std::vector<OpenRun> runs;
  std::vector<Side> by_input;
  std::vector<std::string> passed_over;
  bool is_pair = false;  // Two runs that read as a before and an after.
};

// `names` has one name for each input of `profile`. This is slow: call it off the GUI thread.
Arrival prepare_arrival(const Profile& profile, const std::vector<std::string>& names,
                        Progress& progress);

// The runs that are open in a window.
class Session {
 public:
  void add(const Arrival& arrival);
  void remove(std::size_t index);
  void clear() { *this = {}; }

  const std::vector<OpenRun>& runs() const { return runs_; }
  std::vector<RunPtr> stored_runs() const;
  // The runs' labels without the words that all of them begin or end with.
  std::vector<std::string> short_labels() const;
  // The open runs that came with this one, itself included. They may be a job or a sweep.
  std::vector<OpenRun> opened_with(std::size_t index) const;
  // Each run, then each group of runs that came from one input.
  std::vector<Side> sides() const;

 private:
  std::vector<OpenRun> runs_;
  std::vector<Side> groups_;
  std::vector<std::size_t> arrival_of_run_;
  std::size_t arrivals_ = 0;
};

}  // namespace warpsight
