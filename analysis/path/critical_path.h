#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/path/parts.h"

// The chain that sets the step time, summed up. docs/reference/path.md defines the figures.
namespace warpsight {

// All times are of one mean steady step, or of a whole run that has none.
struct PathRow {
  std::string name;
  std::string short_name;
  std::optional<Kind> kind;        // Empty for a layer, a rank, or time in no event.
  std::optional<std::size_t> run;  // Empty if it is summed over the ranks.
  Nanos time = 0;                  // On the path.
  Nanos on_gpu = 0;                // The part of that which is GPU work.
  MaybeNanos total;                // On it and off it.
  MaybeNanos slack;                // Of its time off the path, on average.
  std::string target;          // What what-if knows it by. Empty if it cannot be changed by name.
  EventId example = kNoEvent;  // Its longest piece on the path, or else off it.
};

// Work on the path that waited for work on another stream or rank.
struct PathWait {
  std::string waiter;  // Short names.
  std::string awaited;
  std::size_t run = 0;
  EventId example = kNoEvent;
  std::int64_t count = 0;
  Nanos time = 0;  // From when it could otherwise have started.
  bool is_inferred = false;
};

struct CriticalPath {
  std::shared_ptr<const DependencyGraph> graph;
  Chain chain;
  Nanos step_time = 0;
  // Each list adds up to the step time, and has the largest first.
  PartTimes parts{};
  std::vector<PathRow> rows;    // Kernels, copies, and the self time of host events.
  std::vector<PathRow> ops;     // The same, with GPU work and calls under their op.
  std::vector<PathRow> layers;  // Empty unless the run names its modules.
  std::vector<PathRow> ranks;   // Empty unless it is a job.
  std::vector<PathWait> waits;
  std::int64_t inferred_edges = 0;  // That the path takes.

  std::optional<std::int64_t> rank_of(std::optional<std::size_t> run) const {
    return run ? graph->runs[*run].analysed->run->rank : std::nullopt;
  }
};

// Whether an event only marks a step, so that its own time counts as in no event.
inline bool is_step_range(std::string_view name, Kind kind) {
  return is_step_mark(name) || (kind == Kind::Range && names_a_step(name));
}

// Without `wants_layers`, it is quicker and leaves those out.
CriticalPath critical_path(const std::shared_ptr<const DependencyGraph>& graph,
                           bool wants_layers = true, const std::stop_token& stop = {});

// "the step", or "the run" if that has no steady steps.
std::string_view measured_noun(const DependencyGraph& graph);
std::string path_headline(const CriticalPath& path);
// Whether so many threads launch work that what they wait for is mostly a guess, as in a server.
bool has_many_threads(const DependencyGraph& graph);
// A sentence if several processes launch work, and are no job. Otherwise empty.
std::string untied_processes(const DependencyGraph& graph);
// What the graph lacks or has guessed, a sentence each.
std::vector<std::string> graph_limits(const DependencyGraph& graph);

// Why GPU work began long after its launch: "waited for gemm on Stream 7 (inferred)", with that
// work. Empty if it began promptly.
struct LaunchWait {
  std::string words;
  EventId awaited = kNoEvent;
};
LaunchWait wait_after_launch(const DependencyGraph& graph, std::size_t run, EventId work);

}  // namespace warpsight
