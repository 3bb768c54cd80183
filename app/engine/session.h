#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "app/engine/result_cache.h"

namespace warpsight {

class KernelMetrics;
struct CompareOptions;
struct Comparison;
struct DependencyGraph;
struct Profile;
struct ProfileOverview;

// What can stand on one side of a comparison: one run, or all the runs of a folder or a job.
struct RunGroup {
  std::string label;
  std::vector<RunPtr> runs;
};

// What one Open or Paste added to a session.
struct Opened {
  std::vector<RunPtr> runs;
  // The sides that `warpsight ab` recorded, or else a side for each input.
  std::vector<RunGroup> sides;
  std::vector<std::string> passed_over;
  bool is_pair = false;  // The runs read as a before and an after.
};

// The open runs, and all that is derived from them. The command line and the window both ask here.
// One thread opens, closes and lists runs. Any thread may ask for a result, which is computed once,
// when it is first asked for. That is slow, and throws Cancelled when `stop` fires.
class Session {
 public:
  using Runs = std::vector<RunPtr>;
  using Stop = const std::stop_token&;

  // `names` has a name for each input of `profile`.
  Opened add(const Profile& profile, const std::vector<std::string>& names);
  // Offers open runs as one side of a comparison.
  void add_group(const RunGroup& group);
  // Lets go of the runs and their results. Cancel any work on them first.
  void close(const Runs& runs);

  const Runs& runs() const { return runs_; }
  bool holds(const Runs& runs) const;
  // The runs' labels without the words that all of them begin or end with.
  std::vector<std::string> short_labels() const;
  // The open runs that came with `run`, itself included. They may be a job or a sweep.
  Runs opened_with(const RunPtr& run) const;
  // Each run, then each group of runs.
  std::vector<RunGroup> sides() const;

  AnalysedRunPtr analysed(const RunPtr& run, Stop stop);
  std::vector<AnalysedRunPtr> analysed(const Runs& runs, Stop stop);
  std::shared_ptr<const ProfileOverview> overview(const Runs& runs, const std::string& step_range,
                                                  Stop stop);
  // That of `run`, which is one of `runs`, or of the job that they are. Throws Error if it has
  // none.
  std::shared_ptr<const DependencyGraph> graph(const Runs& runs, const RunPtr& run,
                                               const std::string& step_range, Stop stop);
  std::shared_ptr<const Comparison> comparison(const Runs& before, const Runs& after,
                                               const CompareOptions& options);
  std::shared_ptr<const KernelMetrics> kernel_metrics(const Runs& measured, Stop stop);

  // A result of one run, kept until the run is closed. `make` returns a shared pointer to it.
  template <class T, class Make>
  std::shared_ptr<const T> once(const RunPtr& run, Stop stop, const Make& make) {
    return of_one_run_.get<T>({{run}}, stop, make);
  }
  // Null unless once() has that result already.
  template <class T>
  std::shared_ptr<const T> ready(const RunPtr& run) {
    return of_one_run_.ready<T>({{run}});
  }

 private:
  Runs runs_;
  std::vector<Runs> opened_together_;
  std::vector<RunGroup> groups_;
  ResultCache of_one_run_;
  // Results of several runs, or with options, can be asked for in endless ways.
  ResultCache of_choices_{8};
};

}  // namespace warpsight
