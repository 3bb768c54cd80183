#include "collector/record/captures.h"

#include <cmath>

#include "base/units.h"

namespace warpsight::collector {
namespace {

// `warpsight capture`, or the Record page.
class RemoteAsker : public Asker {
 public:
  RemoteAsker(Channel channel, const Message& request)
      : channel_(std::move(channel)),
        folder_(request.text),
        chooses_first_step_(request.number == 1) {}

  Wish wish() override {
    while (const std::optional<Message> message = channel_.receive()) {
      wants_end_ |= message->is == Message::Is::EndNow;
      if (message->is == Message::Is::FirstStep) first_step_ = message->number;
      if (message->is == Message::Is::EndBlock)
        block_ = Block{{message->number - message->request.duration.value_or(0), message->number},
                       message->text};
    }
    // It is also a sign of life. An asker that does not read must leave room for the answer.
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_stage_ && channel_.has_been_read()) {
      channel_.send(stage_);
      next_stage_ = now + std::chrono::milliseconds(100);
    }
    return channel_.is_closed() ? Wish::Gone : wants_end_ ? Wish::EndNow : Wish::GoOn;
  }
  std::optional<Block> ended_block() const override { return block_; }
  bool chooses_first_step() const override { return chooses_first_step_; }
  std::optional<std::int64_t> first_step(std::int64_t soonest) override {
    if (!has_offered_) has_offered_ = channel_.send({Message::Is::Soonest, {}, soonest});
    return first_step_;
  }
  void notice(const std::string& message) override {
    channel_.send({Message::Is::Notice, message});
  }
  void show_stage(const std::string& stage, double fraction) override {
    stage_ = {Message::Is::Stage, stage, std::llround(fraction * 1000)};
  }
  fs::path folder() override { return folder_; }
  void deliver() override {
    if (!channel_.send({Message::Is::Delivered})) throw Error("the asker is gone");
  }
  void fail(const std::string& cause) override {
    remove_spool_folder(folder_);
    channel_.send({Message::Is::Failed, cause});
  }

 private:
  Channel channel_;
  fs::path folder_;
  bool chooses_first_step_;
  bool has_offered_ = false;
  std::optional<std::int64_t> first_step_;
  bool wants_end_ = false;
  std::optional<Block> block_;
  Message stage_{Message::Is::Stage, "Capturing", -1};
  std::chrono::steady_clock::time_point next_stage_;
};

// The recorder itself. `unsaved` is the capture's spool for as long as nobody else has it.
class OwnAsker : public Asker {
 public:
  OwnAsker(const Spool& spool, const Watcher& watcher, bool is_for_steps, fs::path& unsaved)
      : spool_(spool), watcher_(watcher), is_for_steps_(is_for_steps), unsaved_(unsaved) {}

  void notice(const std::string& message) override {
    if (watcher_.on_notice) watcher_.on_notice(message);
  }
  fs::path folder() override {
    whole_ = spool_.folder();
    return unsaved_ = make_spool_folder(output_for(whole_).value_or(whole_));
  }
  void deliver() override {
    if (is_for_steps_ && watcher_.on_steps) watcher_.on_steps(std::exchange(unsaved_, {}), whole_);
  }
  void fail(const std::string& cause) override {
    if (!unsaved_.empty()) remove_spool_folder(std::exchange(unsaved_, {}));
    notice("warning: " + cause + "; all that was recorded is saved when the program has ended");
  }

 private:
  const Spool& spool_;
  const Watcher& watcher_;
  bool is_for_steps_;
  fs::path& unsaved_;
  fs::path whole_;
};

}  // namespace

Captures::Captures(Spool& spool, OwnStream& own, const Capture& capture, const Watcher& watcher,
                   std::optional<Listener> listener)
    : live_(spool, own),
      history_(spool, own),
      capture_(capture),
      watcher_(watcher),
      listener_(std::move(listener)) {}

void Captures::notice(const std::string& message) const {
  if (watcher_.on_notice) watcher_.on_notice(message);
}

RunningCapture& Captures::start_own(const CaptureRequest& request, spool::Ticks asked_at) {
  return running_.emplace_back(
      live_, request, asked_at,
      std::make_unique<OwnAsker>(live_.spool, watcher_, request.steps.has_value(), own_spool_));
}

void Captures::begin() {
  if (capture_.last) live_.open_gate();
  if (capture_.steps) start_own({capture_.steps, capture_.first_step}, 0);
}

void Captures::hear_requests() {
  while (std::optional<Channel> channel = listener_ ? listener_->accept() : std::nullopt)
    askers_.emplace_back(std::move(*channel)).send({Message::Is::Greeting});
  askers_.remove_if([this](Channel& channel) {
    const std::optional<Message> message = channel.receive();
    if (!message) return channel.is_closed();
    try {
      check_request(message->request);
      if (message->request.last > capture_.last) throw Error("it does not keep that much");
      if (!output_for(message->text)) throw Error(message->text + ": it is no spool");
    } catch (const Error& error) {
      channel.send({Message::Is::Failed, error.what()});
      return true;
    }
    running_.emplace_back(live_, message->request, live_.now(),
                          std::make_unique<RemoteAsker>(std::move(channel), *message));
    return true;
  });
}

void Captures::advance() {
  live_.follow();
  hear_requests();
  running_.remove_if([this](RunningCapture& each) {
    each.advance();
    has_steps_ |= capture_.steps && each.is_collected();
    delivered_ += each.was_delivered() ? 1 : 0;
    return each.is_over();
  });
}

void Captures::tidy() {
  const spool::Ticks now = live_.now();
  const spool::Ticks kept = live_.ticks_in(std::chrono::nanoseconds(capture_.last.value_or(0)));
  spool::Ticks needed = now - std::min(now, kept);
  for (const RunningCapture& each : running_) needed = std::min(needed, each.needs_from());
  live_.tidy(needed);
  // A capture that is being cut reads the files as they were.
  if (!capture_.on_demand || std::ranges::any_of(running_, &RunningCapture::is_collected)) return;
  history_.note(now);
  history_.forget_before(needed);
}

fs::path Captures::finish(spool::Ticks program_ended) {
  live_.follow();
  hear_requests();
  listener_.reset();
  askers_.clear();
  if (capture_.steps && !running_.empty() && !running_.front().look_at_the_end()) {
    live_.own.note("The file holds all that was recorded, since the program ended after " +
                   running_.front().shortfall());
    return live_.spool.folder();
  }
  for (RunningCapture& each : running_) {
    each.finish();
    delivered_ += each.was_delivered() ? 1 : 0;
  }
  running_.clear();
  if (capture_.last) {
    RunningCapture& latest = start_own({.last = capture_.last}, program_ended);
    latest.include_the_end();
    latest.finish();
    return latest.was_delivered() ? own_spool_ : live_.spool.folder();
  }
  if (capture_.steps) return delivered_ > 0 ? own_spool_ : live_.spool.folder();
  notice(delivered_ == 0 ? "the program has ended, and no capture was taken, so there is no file"
                         : "the program has ended, after " + format_count(delivered_, "capture"));
  return {};
}

}  // namespace warpsight::collector
