#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/progress.h"
#include "collector/read/tally.h"
#include "storage/model/run.h"

// Runs a program with the collector inside it. Where the collector is not built, record() throws
// Error.
namespace warpsight::collector {

struct Program {
  std::vector<std::string> words;
  std::filesystem::path folder;          // Empty for ours.
  std::vector<std::string> environment;  // "NAME=value", on top of ours.
  // Our parent, if that is the program. It is not started, and sets Watcher::on_environment itself.
  int running_pid = 0;
};

struct Capture {
  bool cuda = true;
  bool nvtx = true;
  bool torch = true;
  bool samples = true;  // Of the GPUs' clocks, power, temperature and memory.
  bool python = true;   // Samples of Python's stacks.
  bool gc = true;       // Python's garbage collections.
  bool modules = true;  // The nn.Modules of each op. This and the next need `torch`.
  bool compile = true;  // torch.compile's ranges and compilations.
  bool shapes = false;
  bool stacks = false;
  bool memory = false;     // Allocations, each with its Python stack.
  bool step_ends = false;  // Counts them on the StepBoard, also while nothing is captured.

  Nanos delay = 0;
  MaybeNanos duration;
  bool then_stop = false;               // Interrupts the program once it has `duration` or `steps`.
  bool between_profiler_calls = false;  // cudaProfilerStart and cudaProfilerStop.
  std::filesystem::path cupti;          // Empty to search for it.

  // Saves only this many steady steps, or those from `first_step` on.
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> first_step;
  bool on_demand = false;  // Saves only what on_demand.h asks for.
  MaybeNanos last;         // On demand, it keeps this much of the past, and saves it in the end.

  bool is_in_parts() const { return steps || on_demand; }
  bool needs_step_ends() const { return step_ends || is_in_parts(); }
};

enum class Stop : std::uint8_t { No, Interrupt, Kill };

// Callbacks that follow a running program. All are optional, and are called on the thread that
// records.
struct Watcher {
  // If this is set, the program has no input and no terminal, and is a process group of its own.
  // Without it, the program shares our streams, and gets the signals that are sent to us.
  std::function<void(std::string_view)> on_output;
  std::function<void(const spool::LiveCounts&)> on_counts;
  std::function<void(const std::string&)> on_notice;
  std::function<Stop()> wants_stop;
  // Gets the folder of the control file before the program starts, and then its pid.
  std::function<void(const std::filesystem::path&)> on_ready;
  std::function<void(int)> on_start;
  // Between those two, gets each variable that a program which is running already must have.
  std::function<void(const std::string&, const std::string&)> on_environment;
  // Takes over a spool of Capture::steps while the program runs on. It is called on another thread,
  // and is also told the recording's own spool.
  std::function<void(const std::filesystem::path&, const std::filesystem::path&)> on_steps;
};

struct Ending {
  int status = 0;      // As a shell gives it: 128 + N after signal N.
  std::string signal;  // "SIGSEGV", if it died of one.
  Nanos wall = 0;
  Nanos cpu = 0;         // With the children that it waited for.
  bool is_known = true;  // Only a parent learns these.
};

struct Recording {
  Ending ending;
  // A folder beside the output, or in the temporary folder if the program removed that one. It
  // stays until it is discarded, whatever is killed. Empty if nothing is left to save.
  std::filesystem::path spool;
  bool was_stopped = false;      // By us, after Capture::duration or Capture::steps.
  bool ran_out_of_room = false;  // So events are missing.
};

// Keys and values for the metadata of a recording's runs.
using Facts = std::vector<std::pair<std::string, std::variant<std::string, std::int64_t>>>;
// The job that the program belongs to. It is also in a file of the spool, for other recorders to
// read.
inline constexpr std::string_view kJobFact = "job";

// record() and run_unrecorded() return when the program has ended, and throw Error if it cannot be
// started.
Recording record(const Program& program, const Capture& capture, const std::string& label,
                 const std::filesystem::path& output, const Watcher& watcher,
                 const Facts& facts = {});
Ending run_unrecorded(const Program& program, const Watcher& watcher);

// All that a spool holds at this moment, as one run, or as one for each rank.
std::vector<Run> read_recording(const std::filesystem::path& spool, Progress& progress);
std::int64_t count_events(const std::filesystem::path& spool);
// Whether the spool's recorder or its program is still running.
bool is_in_use(const std::filesystem::path& spool);
void discard_recording(const std::filesystem::path& spool);

// The spools beside `output` that were made for it, oldest first.
std::vector<std::filesystem::path> spools_for(const std::filesystem::path& output);
// The spool's kJobFact, or empty.
std::string job_of(const std::filesystem::path& spool);
// Whether the spool's recorder, and not only its program, came to its end in the last few seconds.
bool has_just_ended(const std::filesystem::path& spool);
// The file that a spool was made for, or nothing if `spool` is not named as one.
std::optional<std::filesystem::path> output_for(const std::filesystem::path& spool);

// The words as a shell would need them.
std::string command_line(const std::vector<std::string>& words);

}  // namespace warpsight::collector
