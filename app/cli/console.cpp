#include "app/cli/console.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "app/cli/host.h"
#include "report/tables/grid_text.h"

namespace warpsight::cli {
namespace {

std::atomic<int> caught_signal = 0;

void on_signal(int signal) {
  caught_signal = signal;
  std::signal(signal, SIG_DFL);
}

// It stays in place, since `timeout` and schedulers send their signal more than once.
void note_signal(int signal) {
  caught_signal = signal;
  std::signal(signal, note_signal);
}

std::string bar_text(const Progress& progress) {
  constexpr std::size_t kWidth = 20;
  const std::string stage = elide(printable(progress.stage()), 48);
  const double fraction = std::min(progress.fraction(), 1.0);
  if (fraction < 0) return stage + "…";
  return fmt::format("{} [{:<{}}] {:3.0f} %", stage,
                     std::string(static_cast<std::size_t>(fraction * kWidth), '='), kWidth,
                     fraction * 100);
}

}  // namespace

Console::Console(const Streams& streams)
    : streams_(streams), watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

Console::~Console() {
  watcher_ = {};
  clear_bar();
  if (!catches_signals_) return;
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

void Console::print(std::string_view result) {
  const std::scoped_lock lock(mutex_);
  clear_bar();
  progress_->check();
  has_printed_ = true;
  if (!(streams_.out << result << std::flush)) throw Error("cannot write to standard output");
}

void Console::say(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  clear_bar();
  streams_.err << printable(line) << '\n';
}

void Console::cancel_gently_on_interrupt() {
  const std::scoped_lock lock(mutex_);
  catches_signals_ = true;
  on_signal_ = OnSignal::Cancel;
  std::signal(SIGINT, note_signal);
  std::signal(SIGTERM, note_signal);
  if (std::signal(SIGHUP, note_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
}

void Console::finish_undisturbed() {
  const std::scoped_lock lock(mutex_);
  on_signal_ = OnSignal::Nothing;
  progress_ = std::make_unique<Progress>();
}

void Console::cancel_on_interrupt() {
  if (host() != nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(on_signal_, OnSignal::CancelThenEnd) == OnSignal::Nothing) caught_signal = 0;
  catches_signals_ = true;
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

void Console::watch(const std::stop_token& stop) {
  // The main thread holds signals back while it starts a program, and they must wait for it.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::unique_lock lock(mutex_);
  int ticks_since_signal = 0;
  for (int tick = 0; !woken_.wait_for(lock, stop, std::chrono::milliseconds(50),
                                      [&] { return stop.stop_requested(); });
       ++tick) {
    if (host() != nullptr && host()->stop_token().stop_requested()) progress_->cancel();
    if (caught_signal != 0 && on_signal_ != OnSignal::Nothing) progress_->cancel();
    // Work that has files to remove stops at once. Other work may never look, so it is ended.
    if (caught_signal != 0 && on_signal_ == OnSignal::CancelThenEnd && ++ticks_since_signal == 20)
      kill(getpid(), caught_signal);
    if (!streams_.shows_progress || has_printed_ || tick == 0 || progress_->stage().empty())
      continue;
    streams_.err << '\r' << bar_text(*progress_) << "\x1b[K" << std::flush;
    bar_is_shown_ = true;
  }
}

void Console::clear_bar() {
  if (bar_is_shown_) streams_.err << "\r\x1b[K" << std::flush;
  bar_is_shown_ = false;
}

}  // namespace warpsight::cli
