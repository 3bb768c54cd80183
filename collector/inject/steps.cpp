#include "collector/inject/steps.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <sched.h>

#include "collector/inject/cupti_capture.h"
#include "collector/inject/gpu_queue.h"
#include "collector/inject/session.h"
#include "collector/inject/stream.h"

namespace warpsight::inject {
namespace {

using spool::Stepper;
using spool::StepSignal;
using spool::ThreadClock;

std::atomic<StepSignal> best_signal = StepSignal::None;
// Of a program that steps on several threads, only the first to come is followed.
std::atomic<pid_t> stepping_thread = 0;
Stepper* own_stepper = nullptr;
bool is_in_step_mark = false;

// The second number of schedstat. 0 where the kernel does not keep it.
std::uint64_t time_waited_for_a_core() {
  std::array<char, 96> text{};
  const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  char* second = text.data();
  if (is_read) strtoull(text.data(), &second, 10);
  return strtoull(second, nullptr, 10);
}

// A thread that loses its core between the readings would have the wait on one clock only.
ThreadClock read_thread_clock() {
  constexpr std::uint64_t kUninterrupted = 200'000;
  ThreadClock clock{};
  for (int tries = 0; tries < 5; ++tries) {
    const std::uint64_t before = spool::nanos_on(CLOCK_MONOTONIC);
    clock.running = spool::nanos_on(CLOCK_THREAD_CPUTIME_ID);
    clock.waiting = time_waited_for_a_core();
    clock.wall = spool::nanos_on(CLOCK_MONOTONIC);
    if (clock.wall - before < kUninterrupted) break;
  }
  return clock;
}

void forget_stepper_after_fork() {
  own_stepper = nullptr;
  is_in_step_mark = false;
  stepping_thread = 0;
}

Stepper* stepper_of_this_thread(StepSignal signal) {
  const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
  const bool takes_over = own_stepper != nullptr && own_stepper->signal < signal;
  pid_t followed = 0;
  if (takes_over) stepping_thread = thread;
  if (!stepping_thread.compare_exchange_strong(followed, thread) && followed != thread)
    return nullptr;
  if (followed == 0) {
    spool::StepBoard& board = control->steps;
    const std::uint32_t place = board.stepper_count.fetch_add(1);
    if (place >= board.steppers.size()) return nullptr;
    pthread_atfork(nullptr, nullptr, forget_stepper_after_fork);
    own_stepper = &board.steppers[place];
    own_stepper->pid = getpid();
  }
  if (own_stepper != nullptr && own_stepper->signal != signal) {
    own_stepper->steps = 0;
    own_stepper->longest_later_step = 0;
    own_stepper->signal = signal;
  }
  return own_stepper;
}

void note_end(Stepper& stepper, std::uint32_t step) {
  const std::uint64_t end = spool::nanos_on(CLOCK_MONOTONIC);
  if (step <= spool::kFirstSteps) {
    stepper.first_ends[step - 1] = end;
  } else {
    stepper.longest_later_step = std::max(stepper.longest_later_step, end - stepper.last_end);
  }
  stepper.last_end = end;
}

void start_clock(Stepper& stepper, void* cuda_stream) {
  if (stepper.gpu_total == 0) read_gpu_memory(stepper.gpu_free, stepper.gpu_total);
  mark_gpu_queue(cuda_stream);
  stepper.timed_steps = 0;
  stepper.timed_to = stepper.timed_from = read_thread_clock();
}

// A step is over when the GPU has done its work, which may be long after the host has left it.
void stop_clock(Stepper& stepper, std::uint32_t timed_steps, void* cuda_stream) {
  const std::optional<std::uint64_t> since_mark = drain_gpu_queue(cuda_stream);
  stepper.timed_to = read_thread_clock();
  stepper.timed_steps = timed_steps;
  if (since_mark) {
    stepper.timed_from.wall =
        std::max(stepper.timed_from.wall, stepper.timed_to.wall - *since_mark);
  }
}

void begin_capture() {
  control->gate.release();
  let_cupti_follow(control->gate.state());
  // Another thread switches the callback for ops on.
  const timespec moment{0, 5'000'000};
  nanosleep(&moment, nullptr);
}

spool::Core current_core() {
  spool::Core core{};
  syscall(SYS_getcpu, &core.number, &core.node, nullptr);
  return core;
}

// The thread is free to leave again, and so are those that it starts. It stays near its memory.
void move_to_core(spool::Core wanted) {
  const spool::Core core = current_core();
  cpu_set_t allowed;
  if (core.number == wanted.number || core.node != wanted.node || wanted.number >= CPU_SETSIZE ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !CPU_ISSET(wanted.number, &allowed))
    return;
  cpu_set_t only{};
  CPU_SET(wanted.number, &only);
  if (sched_setaffinity(0, sizeof only, &only) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

void write_step_end(std::uint32_t step, StepSignal signal) {
  Stream* stream = control->writes_step_ends ? this_threads_stream() : nullptr;
  if (stream == nullptr) return;
  stream->write(spool::Type::StepEnd, 0,
                spool::StepEnd{now(), step, stream->thread.tid, static_cast<std::uint32_t>(signal),
                               control->gate.state().is_open()});
}

// The few steps that a comparison records are too few to be guessed from their ops later.
bool marks_steps(const Stepper& stepper) {
  return stepper.steps < control->steps.capture_until && stepper.signal == StepSignal::RootModule;
}

// Any key that no op has.
constexpr std::uint64_t kKeyOfStepMark = 1;

void begin_step_mark(std::uint32_t step) {
  const spool::Gate::State gate = control->gate.state();
  Stream* stream = gate.is_open() ? this_threads_stream() : nullptr;
  if (stream == nullptr) return;
  std::array<char, 32> name;
  snprintf(name.data(), name.size(), "ProfilerStep#%u", step);
  stream->write(spool::Type::UserRange, stream->name(name.data()),
                spool::Edge{now(), gate.key(kKeyOfStepMark)});
  is_in_step_mark = true;
}

void end_step_mark() {
  const spool::Gate::State gate = control->gate.state();
  if (!std::exchange(is_in_step_mark, false) || !gate.is_open()) return;
  if (Stream* stream = this_threads_stream())
    stream->write(spool::Type::End, 0, spool::Edge{now(), gate.key(kKeyOfStepMark)});
}

void end_capture() {
  if (Stream* stream = control->gate.hold() ? this_threads_stream() : nullptr)
    stream->write(spool::Type::Pause, 0, spool::Moment{now()});
  let_cupti_follow(control->gate.state());
}

void wait_for_turn(spool::StepBoard& board, std::uint32_t step) {
  board.arrivals.fetch_add(1);
  spool::wake_all(board.arrivals);
  while (board.hold_at == step && (kill(board.referee, 0) == 0 || errno != ESRCH))
    spool::wait_while(board.hold_at, step, 500'000'000);
  if (board.has_core) move_to_core(board.core);
}

void end_step(Stepper& stepper, void* cuda_stream) {
  spool::StepBoard& board = control->steps;
  const std::uint32_t step = stepper.steps + 1;
  const std::uint32_t timed_steps = step - std::min<std::uint32_t>(step, board.time_from);
  // Waiting for the GPU after every step would change the program.
  // std::has_single_bit would need libgcc.
  const bool is_power_of_two = (timed_steps & (timed_steps - 1)) == 0;
  const bool may_be_last = board.time_to == 0 && board.time_from > 0 && timed_steps > 0 &&
                           (stepper.gpu_total == 0 || is_power_of_two);
  end_step_mark();
  // Before the wait for the GPU, which is ours and not the program's.
  if (step == board.capture_until) end_capture();
  if (step == board.time_to || may_be_last) {
    stop_clock(stepper, timed_steps, cuda_stream);
  } else if (step == board.hold_at || step == board.capture_until) {
    drain_gpu_queue(cuda_stream);
  }
  note_end(stepper, step);
  write_step_end(step, stepper.signal);
  // The referee may move the hold as soon as it sees the step.
  const bool is_held = step == board.hold_at;
  if (is_held) stepper.core = current_core();
  stepper.steps = step;
  if (is_held) wait_for_turn(board, step);
  if (step == board.capture_from) begin_capture();
  if (marks_steps(stepper)) begin_step_mark(step + 1);
  if (step == board.time_from) start_clock(stepper, cuda_stream);
}

}  // namespace

void expect_step_signal(StepSignal signal) {
  StepSignal best = best_signal;
  while (best < signal && !best_signal.compare_exchange_weak(best, signal)) {
  }
}

void step_ended(StepSignal signal, void* cuda_stream) {
  expect_step_signal(signal);
  const StepSignal only = control->steps.only_signal;
  if (signal != (only == StepSignal::None ? best_signal.load() : only)) return;
  const int callers_errno = errno;
  // A step that is being captured into a graph does not run, and a wait would spoil the capture.
  if (!is_capturing_graph(cuda_stream)) {
    if (Stepper* stepper = stepper_of_this_thread(signal)) end_step(*stepper, cuda_stream);
  }
  errno = callers_errno;
}

// python/_warpsight_steps.py calls these.
WARPSIGHT_EXPORT void warpsight_optimizer_stepped(void* cuda_stream) {
  if (join_session()) step_ended(StepSignal::Optimizer, cuda_stream);
}

WARPSIGHT_EXPORT void warpsight_root_module_returned(void* cuda_stream) {
  if (join_session()) step_ended(StepSignal::RootModule, cuda_stream);
}

}  // namespace warpsight::inject
