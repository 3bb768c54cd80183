#include "collector/record/running_capture.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/units.h"
#include "collector/record/recorder.h"
#include "storage/model/run_facts.h"

namespace warpsight::collector {
namespace {

void write_spool(const fs::path& folder, std::span<const spool::StreamBytes> streams,
                 const spool::Excerpt& excerpt, const std::string& own_words,
                 const Progress& progress) {
  Descriptor file;
  std::optional<std::size_t> current;
  std::uint64_t position = 0;
  const auto write = [&](std::size_t stream, std::string_view bytes) {
    if (std::exchange(current, stream) != stream) {
      file = Descriptor::open(folder / fmt::format("{}part-{:06}", spool::kStreamPrefix, stream),
                              O_WRONLY | O_CREAT | O_EXCL);
      position = 0;
    }
    if (!file || !file.write_at(position, bytes))
      throw Error(folder.string() + ": cannot write there: " + last_error());
    position += bytes.size();
  };
  Scratch scratch(folder);
  spool::write_excerpt(streams, excerpt, scratch, progress, write);
  write(current.value_or(0) + 1, own_words);
}

}  // namespace

void check_request(const CaptureRequest& request) {
  if ((request.steps ? 1 : 0) + (request.duration ? 1 : 0) + (request.last ? 1 : 0) != 1)
    throw Error("ask for one of --steps N, --duration TIME and --last TIME");
  constexpr std::int64_t kMostSteps = 1'000'000'000;
  if (request.steps && (*request.steps < 1 || *request.steps > kMostSteps))
    throw Error("the number of steps must be from 1 to " + format_count(kMostSteps));
  if (request.first_step && !request.steps) throw Error("a first step needs a number of steps");
  if (request.first_step && (*request.first_step < 2 || *request.first_step > kMostSteps))
    throw Error("the first step must be 2 or later, since step 1 has no known start");
  if (request.duration.value_or(request.last.value_or(1)) <= 0)
    throw Error("the time must be more than 0");
}

RunningCapture::RunningCapture(LiveSpool& live, const CaptureRequest& request,
                               spool::Ticks asked_at, std::unique_ptr<Asker> asker)
    : live_(live), request_(request), asker_(std::move(asker)), steps_(live, request) {
  if (steps_.is_near()) open(asked_at);
}

void RunningCapture::open(spool::Ticks asked_at) {
  stage_ = Stage::Capturing;
  opened_at_ = live_.now();
  const spool::Ticks open_since = live_.open_gate();
  excerpt_.from = std::max(open_since, asked_at);
  steps_.begin(excerpt_.from);
  if (!request_.last) return;
  const spool::Ticks length = live_.ticks_in(std::chrono::nanoseconds(*request_.last));
  close({std::max(live_.began(), asked_at - std::min(asked_at, length)), asked_at});
}

spool::Ticks RunningCapture::needs_from() const {
  return stage_ == Stage::Waiting || is_over() ? spool::kForEver : excerpt_.from;
}

void RunningCapture::advance() {
  const Asker::Wish wish = asker_->wish();
  if (stage_ == Stage::Cutting) {
    if (wish == Asker::Wish::Gone) cutting_.cancel();
    if (cut_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) take_result();
  } else if (wish == Asker::Wish::Gone ||
             (wish == Asker::Wish::EndNow && stage_ == Stage::Waiting)) {
    if (stage_ == Stage::Capturing) live_.close_gate();
    stage_ = Stage::Over;
    asker_->fail("it was interrupted, so nothing was captured");
  } else if (stage_ == Stage::Waiting) {
    asker_->show_stage(fmt::format("At step {}", steps_.steps_made() + 1), -1);
    if (steps_.is_near()) open(live_.now());
  } else if (stage_ == Stage::Capturing) {
    request_.steps ? follow_steps() : follow_clock();
    if (stage_ == Stage::Capturing && wish == Asker::Wish::EndNow) {
      close({excerpt_.from, std::max(excerpt_.from, live_.now())},
            "The capture was interrupted, and holds all that came before");
    }
  } else if (stage_ == Stage::Settling && has_settled()) {
    start_cutting();
  }
}

bool RunningCapture::knows_first_step() {
  if (!asker_->chooses_first_step()) return true;
  // Only a look at the spool after the beginning has all the steps that are too early.
  if (!std::exchange(has_begun_, live_.now() >= excerpt_.from)) return false;
  const std::optional<std::int64_t> first = asker_->first_step(soonest_step(live_));
  if (first) steps_.start_at(*first);
  return first.has_value();
}

void RunningCapture::follow_steps() {
  if (!knows_first_step()) return;
  if (steps_.look(false)) return close(steps_.excerpt());
  const std::int64_t made = steps_.steps_to_offer();
  asker_->show_stage(
      made > 0 ? "Capturing steps" : "Waiting for a steady step",
      made > 0 ? static_cast<double>(made) / static_cast<double>(*request_.steps) : -1);
  if (steps_.steps_made() > 0 || has_said_no_step_ ||
      live_.now() < opened_at_ + live_.ticks_in(std::chrono::seconds(30)))
    return;
  has_said_no_step_ = true;
  asker_->notice(
      "no step has ended in 30 s. A step ends with the optimizer's, with a call of the root module "
      "or with an NVTX range that repeats. Capture goes on, and Ctrl+C saves all of it");
}

void RunningCapture::follow_clock() {
  if (const std::optional<Block> block = asker_->ended_block()) {
    is_block_ = true;
    return close({live_.ticks_at(block->time.begin), live_.ticks_at(block->time.end)}, block->note);
  }
  const spool::Ticks length = live_.ticks_in(std::chrono::nanoseconds(*request_.duration));
  const spool::Ticks done = std::max(live_.now(), excerpt_.from) - excerpt_.from;
  if (done >= length) return close({excerpt_.from, excerpt_.from + length});
  asker_->show_stage("Capturing", static_cast<double>(done) / static_cast<double>(length));
}

void RunningCapture::close(const spool::Excerpt& excerpt, const std::string& note) {
  excerpt_ = excerpt;
  if (!note.empty()) notes_.push_back(note);
  if (!excerpt.steps.empty()) {
    notes_ = steps_.remarks();
    asker_->notice("captured " + steps_.describe());
  }
  stage_ = Stage::Settling;
  closed_at_ = live_.now();
  live_.close_gate();
  asker_->show_stage("Collecting", -1);
}

// The sampler and CUPTI write late, and the GPU may be far behind the host. CUPTI says that it has
// handed over everything only once the gate is closed.
bool RunningCapture::has_settled() const {
  using std::chrono::milliseconds;
  const bool waits_for_cupti = std::ranges::any_of(live_.processes(), [this](const auto& entry) {
    return entry.second.cupti_may_hold_records && live_.is_alive(entry.second);
  });
  const milliseconds patience(!waits_for_cupti ? 200 : live_.is_gate_open() ? 1000 : 10'000);
  return live_.now() >= closed_at_ + live_.ticks_in(patience);
}

void RunningCapture::start_cutting() {
  stage_ = Stage::Cutting;
  OwnStream words;
  live_.spool.write_last_words(words);
  for (const std::string& note : notes_) words.note(note);
  const spool::Ticks end = std::min(excerpt_.to, closed_at_);
  // A block holds a fixed amount of work, as a whole run does, and no clock has cut it.
  if (!is_block_) words.fact(kWindowKey, live_.nanos_in(end - std::min(end, excerpt_.from)));
  words.fact(kCapturedKey, is_block_                ? "block"
                           : request_.last          ? "last"
                           : excerpt_.steps.empty() ? "duration"
                                                    : kCapturedSteps);
  words.fact(kRecorderEndKey, static_cast<std::int64_t>(spool::nanos_on(CLOCK_REALTIME)));
  if (excerpt_.to != spool::kForEver) words.write(spool::Type::Pause, {}, spool::Moment{end});
  try {
    cut_ = std::async(std::launch::async, [this, streams = live_.spool.contents(),
                                           folder = asker_->folder(), own_words = words.unsaved()] {
      write_spool(folder, streams, excerpt_, own_words, cutting_);
      asker_->deliver();
    });
  } catch (const std::exception& error) {
    stage_ = Stage::Over;
    asker_->fail(error.what());
  }
}

void RunningCapture::take_result() {
  stage_ = Stage::Over;
  try {
    cut_.get();
    was_delivered_ = true;
  } catch (const std::exception& error) {
    asker_->fail(error.what());
  }
}

bool RunningCapture::look_at_the_end() {
  if (stage_ == Stage::Capturing && request_.steps && steps_.look(true)) close(steps_.excerpt());
  return stage_ > Stage::Capturing;
}

void RunningCapture::finish() {
  if (is_over()) return;
  if (stage_ == Stage::Waiting) {
    stage_ = Stage::Over;
    return asker_->fail("the program ended after " + shortfall());
  }
  if (!look_at_the_end()) {
    close({.from = excerpt_.from},
          request_.steps
              ? "The capture holds all up to the program's end, which came after " + shortfall()
              : "The program ended before the capture's time was over");
  }
  if (stage_ == Stage::Settling) start_cutting();
  if (stage_ == Stage::Cutting) take_result();
}

}  // namespace warpsight::collector
