#pragma once

#include <future>
#include <memory>

#include "collector/record/step_wait.h"

namespace warpsight::collector {

// Whoever has asked for a capture.
class Asker {
 public:
  enum class Wish : std::uint8_t { GoOn, EndNow, Gone };

  virtual ~Asker() = default;

  virtual Wish wish() { return Wish::GoOn; }
  virtual std::optional<Block> ended_block() const { return std::nullopt; }
  // For a job, the asker chooses the first step once every rank is capturing. Empty until then.
  virtual bool chooses_first_step() const { return false; }
  virtual std::optional<std::int64_t> first_step(std::int64_t /*soonest*/) { return std::nullopt; }
  virtual void notice(const std::string& message) = 0;
  // `fraction` is negative if it is not known.
  virtual void show_stage(const std::string& /*stage*/, double /*fraction*/) {}
  // An empty folder for the capture's spool. Throws Error.
  virtual fs::path folder() = 0;
  // The folder is now the asker's. This one is called on another thread.
  virtual void deliver() = 0;
  virtual void fail(const std::string& cause) = 0;
};

// One capture, from when it is asked for until its spool is handed over.
class RunningCapture {
 public:
  RunningCapture(LiveSpool& live, const CaptureRequest& request, spool::Ticks asked_at,
                 std::unique_ptr<Asker> asker);
  RunningCapture(const RunningCapture&) = delete;
  RunningCapture& operator=(const RunningCapture&) = delete;

  // Call it after each LiveSpool::follow().
  void advance();
  // Says whether it has all that was asked for, now that the program has ended.
  bool look_at_the_end();
  // Makes it run to the end of the program, and say how that ended.
  void include_the_end() { excerpt_.to = spool::kForEver; }
  // Hands over what it has, and returns when that is done.
  void finish();
  // Why it does not have all steps, to follow "after".
  std::string shortfall() const { return steps_.shortfall(); }

  bool is_collected() const { return stage_ >= Stage::Cutting; }
  bool is_over() const { return stage_ == Stage::Over; }
  bool was_delivered() const { return was_delivered_; }
  // It may need the events from this time on.
  spool::Ticks needs_from() const;

 private:
  enum class Stage : std::uint8_t { Waiting, Capturing, Settling, Cutting, Over };

  void open(spool::Ticks asked_at);
  bool knows_first_step();
  void follow_steps();
  void follow_clock();
  // `note` is empty if the capture is whole.
  void close(const spool::Excerpt& excerpt, const std::string& note = {});
  bool has_settled() const;
  void start_cutting();
  void take_result();

  LiveSpool& live_;
  CaptureRequest request_;
  std::unique_ptr<Asker> asker_;
  StepWait steps_;
  Stage stage_ = Stage::Waiting;
  spool::Excerpt excerpt_;
  spool::Ticks opened_at_ = 0;
  spool::Ticks closed_at_ = 0;
  bool has_begun_ = false;  // By the time of the last advance().
  bool has_said_no_step_ = false;
  bool was_delivered_ = false;
  bool is_block_ = false;
  std::vector<std::string> notes_;
  Progress cutting_;
  std::future<void> cut_;  // Last, since its thread uses the rest.
};

}  // namespace warpsight::collector
