#include "collector/record/recorder.h"

#include <ctime>
#include <system_error>
#include <thread>

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/record/captures.h"
#include "collector/record/core_watch.h"
#include "collector/record/gpu_sampler.h"
#include "collector/record/injection.h"
#include "collector/record/installation.h"
#include "collector/record/other_users.h"
#include "collector/record/spool.h"
#include "collector/record/torch_watch.h"
#include "storage/model/run_facts.h"
#include "storage/model/secrets.h"

namespace warpsight::collector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kDrainPeriod = 5ms;
constexpr auto kChorePeriod = 250ms;
// While it waits for a capture, the recorder leaves the cores to the program.
constexpr auto kIdleDrainPeriod = 50ms;
constexpr auto kIdleChorePeriod = 2s;
// Long enough for the library to fetch what CUPTI still holds.
constexpr auto kFlushTime = 300ms;
constexpr auto kWaitForStragglers = 1s;
constexpr std::size_t kLiveRows = 12;

std::string words_for(const Capture& capture) {
  std::vector<const char*> words;
  for (const auto& [is_on, word] :
       {std::pair(capture.cuda, "cuda"), std::pair(capture.nvtx, "nvtx"),
        std::pair(capture.torch, "torch"), std::pair(capture.samples, "samples"),
        std::pair(capture.shapes, "shapes"), std::pair(capture.stacks, "stacks"),
        std::pair(capture.memory, "memory")}) {
    if (is_on) words.push_back(word);
  }
  return fmt::format("{}", fmt::join(words, ","));
}

void check_makes_sense(const Capture& capture) {
  if (capture.delay < 0) throw Error("the delay cannot be negative");
  if (capture.duration && *capture.duration <= 0) throw Error("the duration must be more than 0");
  if (capture.shapes && !capture.torch) throw Error("shapes need the capture of PyTorch's ops");
  if (capture.between_profiler_calls && !capture.cuda)
    throw Error("cudaProfilerStart is seen only with the capture of CUDA");
  if (capture.steps || capture.first_step) check_request({capture.steps, capture.first_step});
  if (capture.last) check_request({.last = capture.last});
  if (capture.last && !capture.on_demand)
    throw Error("only a recording on demand keeps the last seconds");
  if (capture.steps && (capture.duration || capture.between_profiler_calls))
    throw Error("steps cannot be combined with a duration or with cudaProfilerStart");
  if (capture.on_demand &&
      (capture.steps || capture.duration || capture.delay > 0 || capture.between_profiler_calls))
    throw Error("a recording on demand captures when it is asked to, and at no other time");
  if (capture.then_stop && !capture.duration && !capture.steps)
    throw Error("--then-stop needs --duration or --steps");
  std::error_code unknown;
  if (!capture.cupti.empty() && !fs::is_regular_file(capture.cupti, unknown))
    throw Error(capture.cupti.string() + ": there is no such file");
}

bool asks_from_the_start(const Capture& capture) {
  if (capture.on_demand) return capture.last.has_value();
  if (capture.steps) return capture.delay == 0 && !capture.first_step;
  return !capture.between_profiler_calls;
}

void configure(spool::Control& control, const Capture& capture) {
  control.wants_shapes = capture.shapes;
  control.wants_memory = capture.memory;
  control.may_capture_again = capture.on_demand || capture.between_profiler_calls;
  control.steps.is_wanted = capture.needs_step_ends();
  control.follows_profiler_calls = capture.between_profiler_calls;
  control.has_long_pauses = !capture.between_profiler_calls &&
                            (capture.delay > 0 || capture.duration || capture.is_in_parts());
  control.has_segments = capture.on_demand;
  control.writes_step_ends = capture.is_in_parts();
  control.cupti_was_chosen = !capture.cupti.empty();
  const fs::path cupti = control.cupti_was_chosen ? fs::absolute(capture.cupti) : find_cupti();
  cupti.string().copy(control.cupti.data(), control.cupti.size() - 1);
  if (asks_from_the_start(capture)) control.gate.ask();
  if (capture.delay > 0) control.gate.hold();
}

// Looks after a program from its start to its end.
class Supervisor {
 public:
  Supervisor(Spool& spool, OwnStream& own, Child& child, const Capture& capture,
             const Watcher& watcher, std::optional<Listener> listener)
      : spool_(spool),
        control_(*spool.control()),
        own_(own),
        child_(child),
        capture_(capture),
        watcher_(watcher),
        other_users_(child.pid()),
        first_anchor_(own.anchor(control_)),
        stage_(capture.delay > 0 ? Stage::Waiting : Stage::Capturing) {
    if (capture.is_in_parts()) captures_.emplace(spool, own, capture, watcher, std::move(listener));
    if (captures_ && stage_ == Stage::Capturing) captures_->begin();
  }

  Recording supervise() {
    // A second anchor at once gives the rate of the ticks, whenever we are killed.
    Clock::time_point chores_done;
    while (!child_.wait_for(is_idle() ? kIdleDrainPeriod : kDrainPeriod)) {
      drain();
      if (captures_) captures_->advance();
      follow_schedule();
      if (Clock::now() < chores_done + (is_idle() ? kIdleChorePeriod : kChorePeriod)) continue;
      chores_done = Clock::now();
      do_chores();
      if (captures_) captures_->tidy();
      look_for_other_users();
    }
    // A dying process lets go of its rings before it can be waited for.
    const bool was_seen_dying = program_exit_ && Clock::now() - program_exit_->when < 1s;
    const spool::Moment ended{was_seen_dying ? program_exit_->ticks : spool::ticks_now(control_)};
    look_for_other_users();
    Ending ending = child_.reap();
    if (!ending.signal.empty() && stage_ < Stage::Over)
      own_.write(spool::Type::Death, ending.signal, ended);
    if (ending.is_known) own_.fact(kExitStatusKey, ending.status);
    own_.fact(kRecorderEndKey, static_cast<std::int64_t>(spool::nanos_on(CLOCK_REALTIME)));
    if (stage_ == Stage::Waiting) own_.warn("The program ended before the delay was over");
    wait_for_stragglers();
    do_chores();
    fs::path unsaved = captures_ ? captures_->finish(ended.time) : spool_.folder();
    return {ending, std::move(unsaved), stage_ == Stage::Stopping};
  }

 private:
  enum class Stage : std::uint8_t { Waiting, Capturing, Over, Stopping };
  struct ExitTime {
    Clock::time_point when;
    spool::Ticks ticks = 0;
  };

  void notice(const std::string& message) const {
    if (watcher_.on_notice) watcher_.on_notice(message);
  }

  bool is_idle() const { return captures_ && captures_->is_idle(); }

  void drain() {
    const bool is_saved = spool_.drain();
    if (spool_.is_gone() && spool_.move_away(own_)) {
      notice("the program removed the recording's folder, so it goes on in " +
             spool_.folder().string());
      return;
    }
    if (is_saved || std::exchange(has_failed_to_save_, true)) return;
    notice("warning: " + spool_.folder().string() +
           ": cannot write there; the program runs on, but events may be lost");
  }

  void follow_schedule() {
    const Nanos captured =
        std::chrono::nanoseconds(Clock::now() - started_).count() - capture_.delay;
    const auto has_passed = [&](std::chrono::nanoseconds more) {
      return capture_.duration && captured - more.count() >= *capture_.duration;
    };
    if (stage_ == Stage::Waiting && captured >= 0) {
      stage_ = Stage::Capturing;
      control_.gate.release();
      if (captures_) captures_->begin();
    } else if (stage_ == Stage::Capturing && captures_ && captures_->has_steps()) {
      stage_ = Stage::Over;
      control_.writes_step_ends = false;
    } else if (stage_ == Stage::Capturing && has_passed(0s)) {
      stage_ = Stage::Over;
      own_.fact(kWindowKey, *capture_.duration);
      if (control_.gate.hold())
        own_.write(spool::Type::Pause, {}, spool::Moment{spool::ticks_now(control_)});
      if (!capture_.then_stop)
        notice("capture has ended. The file is written when the program ends, or now by: " +
               command_line({"warpsight", "recover", spool_.folder()}));
    } else if (stage_ == Stage::Over && capture_.then_stop &&
               (capture_.steps || has_passed(kFlushTime))) {
      stage_ = Stage::Stopping;
      own_.fact(kStoppedKey, 1);
      child_.send(SIGINT);
    }
  }

  void note_exits(const std::set<std::int64_t>& pids) {
    if (pids.empty()) return;
    const spool::Ticks now = spool::ticks_now(control_);
    // One that has called exec may be writing again.
    const std::set<std::int64_t> writers = spool_.writers();
    for (const std::int64_t pid : pids) {
      if (writers.contains(pid)) continue;
      own_.write(spool::Type::Exit, {},
                 spool::Exit{last_chores_, now, static_cast<std::uint64_t>(pid)});
      if (pid == child_.pid()) program_exit_ = {Clock::now(), now};
    }
  }

  void do_chores() {
    const spool::Anchor anchor = own_.anchor(control_);
    note_exits(spool_.release_finished_rings());
    last_chores_ = anchor.ticks;
    if (!watcher_.on_counts) return;
    spool_.read_on(counted_, [this](std::uint32_t stream, std::string_view bytes) {
      tally_.add(stream, bytes);
    });
    const double nanos_per_tick = static_cast<double>(anchor.nanos - first_anchor_.nanos) /
                                  static_cast<double>(anchor.ticks - first_anchor_.ticks + 1);
    watcher_.on_counts(tally_.counts(nanos_per_tick, kLiveRows));
  }

  void look_for_other_users() {
    for (const OtherUsers::Process& process : other_users_.find_new()) {
      // One that joined before it changed its user is still recorded.
      if (spool_.writers().contains(process.pid)) continue;
      own_.warn(fmt::format(
          "'{}' ran as another user (uid {}), and so is not recorded; start 'warpsight record' as "
          "that user",
          mask_secrets(process.name), process.user));
    }
  }

  // Workers often end a moment after their parent. A daemon never does.
  void wait_for_stragglers() {
    const Clock::time_point deadline = Clock::now() + kWaitForStragglers;
    while (!spool_.writers().empty() && Clock::now() < deadline) {
      drain();
      std::this_thread::sleep_for(kDrainPeriod);
    }
    control_.gate.hold();
    if (const std::size_t count = spool_.writers().size())
      own_.note("Processes outlived the program, and were recorded only until its end", count);
    drain();
  }

  Spool& spool_;
  spool::Control& control_;
  OwnStream& own_;
  Child& child_;
  const Capture& capture_;
  const Watcher& watcher_;
  OtherUsers other_users_;
  Clock::time_point started_ = Clock::now();
  spool::Anchor first_anchor_;
  spool::Ticks last_chores_ = 0;
  std::optional<ExitTime> program_exit_;
  Stage stage_;
  bool has_failed_to_save_ = false;
  spool::Tally tally_;
  Spool::Positions counted_;
  std::optional<Captures> captures_;
};

void announce(WaitingRecorder recorder, const Facts& facts, const Watcher& watcher) {
  for (const auto& [key, value] : facts) {
    if (key == kJobFact) recorder.job = std::get<std::string>(value);
    if (key == kTaskKey) recorder.task = std::get<std::int64_t>(value);
  }
  recorder.announce();
  // A watcher that shows the program's output has its own way to ask, and one rank speaks for all.
  if (!watcher.on_notice || watcher.on_output || recorder.task > 0) return;
  const std::string which = recorder.task ? "" : fmt::format(" --pid {}", recorder.program_pid);
  watcher.on_notice(recorder.last
                        ? "to save the latest seconds: warpsight capture" + which
                        : "nothing is captured until you ask, as with: warpsight capture" + which +
                              " --steps 5");
}

}  // namespace

Recording record(const Program& program, const Capture& capture, const std::string& label,
                 const fs::path& output, const Watcher& watcher, const Facts& facts) {
  check_makes_sense(capture);
  free_abandoned_memory();
  Spool spool = Spool::create(output);
  std::optional<Child> child;
  std::optional<Listener> listener;
  std::vector<std::string> warnings;
  try {
    for (const auto& [key, value] : facts) {
      if (key == kJobFact) spool.name_job(std::get<std::string>(value));
    }
    configure(*spool.control(), capture);
    if (capture.on_demand) listener.emplace(spool.memory());
    Environment environment = environment_with(program.environment);
    warnings = add_injection(environment, capture, spool.memory());
    if (watcher.on_ready) watcher.on_ready(spool.memory());
    child.emplace(program, environment, watcher);
    if (watcher.on_start) watcher.on_start(child->pid());
  } catch (...) {
    spool.remove();
    throw;
  }

  const std::vector<std::string> words = mask_secrets_in_words(program.words);
  OwnStream own(spool.take_own_file(), fs::path(words[0]).filename().string(),
                static_cast<std::uint32_t>(child->pid()));
  own.fact(spool::kLabelFact, label);
  own.fact(spool::kCommandFact, command_line(words));
  own.facts(facts);
  own.fact("recorded_at", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))));
  own.fact("warpsight_version", WARPSIGHT_VERSION);
  own.fact("capture", words_for(capture));
  for (const std::string& warning : warnings) own.warn(warning);
  // A program that records itself is not for others to ask, and hooks PyTorch when it likes.
  const bool records_itself = program.running_pid != 0;
  if (capture.on_demand && !records_itself) {
    announce({spool.memory(),
              getpid(),
              child->pid(),
              capture.last,
              {},
              {},
              fs::absolute(output),
              command_line(words)},
             facts, watcher);
  }

  Recording recording;
  {
    const pid_t pid = child->pid();
    std::vector<std::jthread> watchers;
    try {
      if (capture.cuda && capture.samples)
        watchers.emplace_back(
            [&](const std::stop_token& stop) { sample_gpus(stop, *spool.control(), own); });
      if (capture.torch && !records_itself)
        watchers.emplace_back([&](const std::stop_token& stop) {
          watch_for_unhooked_torch(stop, pid, spool.control()->gate, own);
        });
      watchers.emplace_back([&](const std::stop_token& stop) {
        watch_for_busy_cores(stop, pid, *spool.control(), own);
      });
    } catch (const std::system_error&) {
      own.note("at a limit on threads or memory, the load of the machine was not sampled");
    }
    try {
      recording = Supervisor(spool, own, *child, capture, watcher, std::move(listener)).supervise();
    } catch (const std::bad_alloc&) {
      throw Error(output.string() +
                  ": there is not enough memory to record. To save what there is: " +
                  command_line({"warpsight", "recover", spool.folder()}));
    }
  }
  recording.ran_out_of_room = spool.control()->broken_streams.load() > 0;
  if (recording.spool != spool.folder()) {
    own.close();
    spool.remove();
    return recording;
  }
  // On a full disk the rings stay, and are read where they are.
  if (spool.drain()) {
    spool.write_last_words(own);
    spool.remove_shared_memory();
  }
  spool.mark_ended();
  return recording;
}

bool is_in_use(const fs::path& spool) {
  return Spool(spool).is_in_use();
}

void discard_recording(const fs::path& spool) {
  Spool(spool).remove();
}

}  // namespace warpsight::collector
