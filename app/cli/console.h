#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <ostream>
#include <string_view>
#include <thread>

#include "base/progress.h"

namespace warpsight::cli {

class Host;

// Where a command's output goes. Results go to `out`; progress and warnings to `err`.
struct Streams {
  std::ostream& out;
  std::ostream& err;
  bool colour = false;
  bool shows_progress = false;
  Host* host = nullptr;
};

// Prints results and warnings, and on a terminal a progress bar for work that takes a while.
class Console {
 public:
  explicit Console(const Streams& streams);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  Progress& progress() { return *progress_; }
  Host* host() const { return streams_.host; }
  void print(std::string_view result);
  void say(std::string_view line);

  // From now on Ctrl+C and SIGTERM cancel the work, so that it can remove its temporary files.
  void cancel_on_interrupt();
  // From now on those signals and a hang-up cancel the work, which gets all the time it needs to
  // save.
  void cancel_gently_on_interrupt();
  // Starts afresh with a new progress(), which no signal cancels until cancel_on_interrupt().
  void finish_undisturbed();

 private:
  void watch(const std::stop_token& stop);
  void clear_bar();

  Streams streams_;
  std::unique_ptr<Progress> progress_ = std::make_unique<Progress>();
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool bar_is_shown_ = false;
  bool has_printed_ = false;
  bool catches_signals_ = false;
  enum class OnSignal : std::uint8_t { CancelThenEnd, Cancel, Nothing };
  OnSignal on_signal_ = OnSignal::CancelThenEnd;
  std::jthread watcher_;
};

}  // namespace warpsight::cli
