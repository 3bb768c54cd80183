#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/engine/record.h"
#include "app/engine/save_spool.h"

// Recording for someone who watches, as the Record page does, here or on a host.
namespace warpsight {

// As the user typed it. Paths may begin with "~/", and are of the machine that records.
struct RecordOrder {
  std::string program;  // A program's path, or a whole command.
  std::string arguments;
  std::string folder;
  std::vector<std::string> environment;
  std::string output_folder;  // Empty for `folder`.
  collector::Capture capture;
};

struct RecordOutcome {
  collector::Ending ending;
  std::string input;  // What to open. Empty if nothing was left to save.
  std::int64_t events = 0;
  std::vector<std::string> remarks;
  bool was_stopped = false;  // By the recorder.
};

// All must be set. They are called on the threads that record.
struct RecordWatcher {
  std::function<void(std::string_view)> on_output;  // The program's, and our notices.
  std::function<void(const spool::LiveCounts&)> on_counts;
  std::function<void(const RecordOutcome&)> on_steps;  // They are saved, and the program runs on.
  std::function<void()> on_saving;
  std::function<collector::Stop()> wants_stop;
};

// `path` with the home folder in place of a leading "~".
std::string with_home(const std::string& path);

// With a new name for the output. Throws Error, naming what is wrong.
RecordRequest request_for(const RecordOrder& order);

// What a recording has to say about itself, a sentence each.
std::vector<std::string> remarks_on(const SavedSpool& saved);

// If `progress` is cancelled, the program is interrupted and then killed. What was captured is
// saved all the same.
RecordOutcome record_and_save(const RecordRequest& request, const RecordWatcher& watcher,
                              const Progress& progress);
// The same on a host, where the file stays. A lost connection counts there as cancelling.
RecordOutcome record_on_host(const std::string& host, const RecordOrder& order,
                             const RecordWatcher& watcher, Progress& progress);

}  // namespace warpsight
