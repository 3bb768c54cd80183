#include "collector/record/live_spool.h"

namespace warpsight::collector {
namespace {

// CUPTI follows the gate up to 10 ms late, and then takes a while to start.
constexpr std::chrono::milliseconds kLeadIn(100);

spool::Anchor monotonic_anchor(const spool::Control& control) {
  return spool::take_anchor(control, [] { return spool::nanos_on(CLOCK_MONOTONIC); });
}

}  // namespace

LiveSpool::LiveSpool(Spool& files, OwnStream& own_stream)
    : spool(files),
      own(own_stream),
      control_(*files.control()),
      first_anchor_(monotonic_anchor(control_)) {}

double LiveSpool::nanos_per_tick() const {
  const spool::Anchor anchor = monotonic_anchor(control_);
  return static_cast<double>(anchor.nanos - first_anchor_.nanos + 1) /
         static_cast<double>(anchor.ticks - first_anchor_.ticks + 1);
}

spool::Ticks LiveSpool::ticks_in(std::chrono::nanoseconds time) const {
  constexpr double kMostTicks = 4e18;
  return static_cast<spool::Ticks>(
      std::clamp(static_cast<double>(time.count()) / nanos_per_tick(), 0.0, kMostTicks));
}

spool::Ticks LiveSpool::ticks_at(Nanos monotonic) const {
  const spool::Anchor anchor = monotonic_anchor(control_);
  const std::chrono::nanoseconds ago(static_cast<Nanos>(anchor.nanos) - monotonic);
  return anchor.ticks - std::min(anchor.ticks, ticks_in(ago));
}

Nanos LiveSpool::nanos_in(spool::Ticks ticks) const {
  return static_cast<Nanos>(static_cast<double>(ticks) * nanos_per_tick());
}

spool::Ticks LiveSpool::open_gate() {
  // The gate is open already if it was opened for the program's start.
  if (openers_++ == 0 && !is_gate_open()) {
    control_.gate.ask();
    open_since_ = now() + ticks_in(kLeadIn);
  }
  return open_since_;
}

void LiveSpool::close_gate() {
  if (--openers_ == 0 && control_.gate.withdraw())
    own.write(spool::Type::Pause, {}, spool::Moment{now()});
}

void LiveSpool::follow() {
  const std::size_t known = processes().size();
  spool.read_on(followed_, [this](std::uint32_t stream, std::string_view bytes) {
    follower_.add(stream, bytes);
  });
  if (processes().size() != known) alive_ = spool.writers();
}

void LiveSpool::tidy(spool::Ticks time) {
  alive_ = spool.writers();
  follower_.forget_steps_before(time);
  std::vector<std::uint32_t> ended;
  for (const auto& [serial, process] : processes()) {
    if (!is_alive(process) && (process.steps.ends.empty() || process.steps.ends.back() < time))
      ended.push_back(serial);
  }
  for (const std::uint32_t serial : ended) follower_.forget_process(serial);
}

}  // namespace warpsight::collector
