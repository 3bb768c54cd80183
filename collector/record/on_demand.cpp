#include "collector/record/on_demand.h"

#include <fstream>
#include <list>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>

#include "base/text.h"
#include "collector/record/channel.h"
#include "collector/record/spool.h"

namespace warpsight::collector {
namespace {

std::optional<WaitingRecorder> recorder_in(const fs::path& folder) {
  std::error_code missing;
  if (!is_own_folder(folder) || !fs::is_regular_file(folder / kAboutFile, missing) ||
      lock_on(folder) == Lock::Free)
    return std::nullopt;
  std::ifstream about(folder / kAboutFile);
  std::array<std::string, 7> fields;
  for (std::string& field : fields) std::getline(about, field, '\0');
  if (!about) return std::nullopt;
  return WaitingRecorder{folder,
                         parse_integer(fields[0]).value_or(0),
                         parse_integer(fields[1]).value_or(0),
                         parse_integer(fields[2]),
                         parse_integer(fields[3]),
                         fields[4],
                         fields[5],
                         fields[6]};
}

// What goes on between us and one recorder. Its folder goes with it, unless it was delivered.
class Conversation {
 public:
  Conversation(const WaitingRecorder& recorder, const fs::path& output)
      : recorder_(recorder), folder_(make_spool_folder(output)) {
    try {
      channel_ = Channel::connect(recorder.folder);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() {
    if (!is_delivered) remove_spool_folder(folder_);
  }

  void send(const Message& message) const {
    if (channel_) channel_->send(message);
  }
  void request(const CaptureRequest& request, const Facts& facts, bool wants_soonest) const {
    // Its name sorts before those of the recorder's streams, so its facts go first.
    OwnStream own(Descriptor::open(folder_ / (spool::kStreamPrefix + std::string("asker")),
                                   O_WRONLY | O_CREAT));
    own.facts(facts);
    send({.is = Message::Is::Request,
          .text = folder_.string(),
          .number = wants_soonest ? 1 : 0,
          .request = request});
  }

  // Gives the next message that is for the user.
  std::optional<Message> listen() {
    while (std::optional<Message> message = is_over() ? std::nullopt : channel_->receive()) {
      last_heard = std::chrono::steady_clock::now();
      if (message->is == Message::Is::Notice || message->is == Message::Is::Stage) return message;
      has_greeted |= message->is == Message::Is::Greeting;
      if (message->is == Message::Is::Soonest) soonest_step = message->number;
      if (message->is == Message::Is::Failed) failure = message->text;
      is_delivered = message->is == Message::Is::Delivered;
    }
    if (!is_over() && channel_->is_closed()) failure = why_closed();
    return std::nullopt;
  }

  bool is_over() const { return is_delivered || !failure.empty(); }
  const fs::path& folder() const { return folder_; }
  std::string who() const { return fmt::format("pid {}", recorder_.program_pid); }

  bool has_greeted = false;
  std::optional<std::int64_t> soonest_step;
  std::chrono::steady_clock::time_point last_heard = std::chrono::steady_clock::now();
  bool is_delivered = false;
  std::string failure;

 private:
  std::string why_closed() const {
    if (!has_greeted) return "its recorder has ended, or is of another version of Warpsight";
    return "its recorder ended in the middle. If it was killed, this saves what it had: " +
           command_line({"warpsight", "recover", recorder_.output.string()});
  }

  const WaitingRecorder& recorder_;
  fs::path folder_;
  std::optional<Channel> channel_;
};

class Asking {
 public:
  Asking(std::span<const WaitingRecorder> recorders, const CaptureOrder& order, Progress& progress)
      : order_(order), progress_(progress) {
    for (const WaitingRecorder& recorder : recorders) all_.emplace_back(recorder, order.output);
  }

  std::vector<fs::path> run() {
    progress_.begin("Waiting for the recorder");
    listen_until([](const Conversation& each) { return each.has_greeted; },
                 [this] { progress_.check(); });
    const CaptureRequest& request = order_.request;
    const bool must_agree = request.steps && !request.first_step && all_.size() > 1;
    for (const Conversation& each : all_) each.request(request, order_.facts, must_agree);
    if (must_agree) agree_on_first_step();
    listen_until([](const Conversation&) { return false; },
                 [this] {
                   pass_on_interrupt();
                   pass_on_block();
                 });

    std::vector<fs::path> spools;
    for (const Conversation& each : all_) {
      if (each.is_delivered) spools.push_back(each.folder());
    }
    if (spools.empty()) throw Error(all_.front().who() + ": " + all_.front().failure);
    for (const Conversation& each : all_) {
      if (!each.is_delivered) say("warning: " + each.who() + " is left out: " + each.failure);
    }
    return spools;
  }

 private:
  // The ranks of a job must take the same steps. Each is capturing already, so no delay can make
  // one miss the step.
  void agree_on_first_step() {
    listen_until([](const Conversation& each) { return each.soonest_step.has_value(); },
                 [this] { pass_on_interrupt(); });
    std::int64_t first = 0;
    for (const Conversation& each : all_) first = std::max(first, each.soonest_step.value_or(0));
    for (const Conversation& each : all_) each.send({Message::Is::FirstStep, {}, first});
  }

  template <class Test, class Chore>
  void listen_until(const Test& has_answered, const Chore& meanwhile) {
    while (true) {
      bool have_all_answered = true;
      for (Conversation& each : all_) {
        while (const std::optional<Message> message = each.listen()) show(*message);
        have_all_answered &= each.is_over() || has_answered(each);
      }
      if (have_all_answered) return;
      meanwhile();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  void show(const Message& message) {
    if (message.is == Message::Is::Notice) return say(message.text);
    if (progress_.stage() != message.text) progress_.begin(message.text);
    if (message.number >= 0 && !progress_.stop_token().stop_requested())
      progress_.advance(static_cast<double>(message.number) / 1000);
  }

  // What all recorders have to say is said once.
  void say(const std::string& text) {
    if (said_.insert(text).second && order_.on_notice) order_.on_notice(text);
  }

  void pass_on_block() {
    const std::optional<Block> block =
        order_.ended_block && !has_block_ ? order_.ended_block() : std::nullopt;
    if (!block) return;
    has_block_ = true;
    for (const Conversation& each : all_)
      each.send({Message::Is::EndBlock,
                 block->note,
                 block->time.end,
                 {.duration = block->time.length()}});
  }

  // A recorder that has been stopped, as by Ctrl+Z, must not keep the user here.
  void pass_on_interrupt() {
    if (!progress_.stop_token().stop_requested()) return;
    const bool is_new = !std::exchange(is_interrupted_, true);
    for (Conversation& each : all_) {
      if (is_new) each.send({.is = Message::Is::EndNow});
      if (!each.is_over() &&
          std::chrono::steady_clock::now() > each.last_heard + std::chrono::seconds(5))
        each.failure = "its recorder does not answer";
    }
  }

  const CaptureOrder& order_;
  Progress& progress_;
  std::list<Conversation> all_;
  std::set<std::string> said_;
  bool is_interrupted_ = false;
  bool has_block_ = false;
};

}  // namespace

void WaitingRecorder::announce() const {
  const auto text_of = [](const std::optional<std::int64_t>& number) {
    return number ? std::to_string(*number) : "";
  };
  std::string bytes;
  for (const std::string& field : {text_of(recorder_pid), text_of(program_pid), text_of(last),
                                   text_of(task), job, output.string(), command})
    bytes.append(field).push_back('\0');
  replace_with(folder / kAboutFile, bytes);
}

std::vector<WaitingRecorder> waiting_recorders(const fs::path& folder) {
  std::vector<fs::path> places = own_shared_memory();
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (output_for(entry.path())) places.push_back(entry.path());
  }
  std::vector<WaitingRecorder> recorders;
  for (const fs::path& place : places) {
    if (std::optional<WaitingRecorder> found = recorder_in(place))
      recorders.push_back(std::move(*found));
  }
  std::ranges::sort(recorders, {}, [](const WaitingRecorder& each) {
    return std::tie(each.job, each.task, each.program_pid);
  });
  return recorders;
}

std::vector<fs::path> ask_for_capture(std::span<const WaitingRecorder> recorders,
                                      const CaptureOrder& order, Progress& progress) {
  check_request(order.request);
  return Asking(recorders, order, progress).run();
}

}  // namespace warpsight::collector
