#include "storage/import/chrome/pipeline.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "storage/build/sketcher.h"
#include "storage/import/chrome/assembler.h"
#include "storage/import/chrome/event_list.h"
#include "storage/import/chrome/event_parser.h"

namespace warpsight::chrome {
namespace {

// Reading is serial, so more threads would only wait.
constexpr std::size_t kMaxThreads = 12;

// A stretch of the list, with all that is needed to parse it.
class Chunk {
 public:
  // Room for `size` bytes, after a spare one for a '['.
  std::span<char> room(std::size_t size) {
    buffer_.resize(std::max(buffer_.size(), 1 + size + EventParser::kPadding));
    return {buffer_.data() + 1, size};
  }
  void hold(std::size_t size, std::size_t offset, bool ends_between_events) {
    size_ = size;
    offset_ = offset;
    ends_between_events_ = ends_between_events;
  }
  std::string_view text() const { return {buffer_.data() + 1, size_}; }
  std::size_t offset() const { return offset_; }

  void parse() {
    // Damage tends to run through a file, so after some the first try is skipped.
    const bool was_clean = outcome.repaired.empty();
    if (!ends_between_events_ || !was_clean || !parse_in_place()) mend_and_parse(text(), false);
  }

  void mend_and_parse(std::string_view stretch, bool is_last) {
    mended_.clear();
    outcome = mend_events(stretch, is_last, mended_);
    const std::size_t size = mended_.size();
    mended_.append(EventParser::kPadding, ' ');
    if (!parser.parse({mended_.data(), size}))
      throw Error("its JSON cannot be repaired near byte " + std::to_string(offset_));
  }

  EventParser parser;
  MendedEvents outcome;
  double fraction_read = -1;  // Of the input, with this chunk.

 private:
  bool parse_in_place() {
    const std::size_t comma = text().find_last_not_of(" \t\r\n");
    if (comma == std::string_view::npos || text()[comma] != ',') return false;
    buffer_[0] = '[';
    buffer_[1 + comma] = ']';
    const bool valid = parser.parse({buffer_.data(), comma + 2});
    buffer_[1 + comma] = ',';
    outcome = {.consumed = size_};
    return valid;
  }

  std::string buffer_;
  std::string mended_;
  std::size_t size_ = 0;
  std::size_t offset_ = 0;
  bool ends_between_events_ = false;
};

// Cuts the input into chunks.
class Splitter {
 public:
  Splitter(Input& input, std::string first_bytes, std::size_t offset, std::size_t chunk_size)
      : input_(input), tail_(std::move(first_bytes)), offset_(offset), chunk_size_(chunk_size) {}

  bool fill(Chunk& chunk) {
    if (input_ended_ && tail_used_ == tail_.size()) return false;
    const std::span<char> room = chunk.room(chunk_size_);
    std::size_t size = tail_.copy(room.data(), room.size(), tail_used_);
    const bool only_tail = size == room.size();
    if (!only_tail && !input_ended_) {
      size += input_.read(room.subspan(size));
      input_ended_ = size < room.size();
    }
    const std::size_t cut = last_event_start({room.data(), size});
    const std::size_t taken = std::min(cut, size);
    if (only_tail) {
      tail_used_ += taken;
    } else {
      tail_.assign(room.data() + taken, size - taken);
      tail_used_ = 0;
    }
    chunk.hold(taken, offset_, cut != std::string_view::npos);
    chunk.fraction_read = input_.fraction_read();
    offset_ += taken;
    return true;
  }

 private:
  Input& input_;
  std::string tail_;  // Read, and from tail_used_ on not yet in a chunk.
  std::size_t tail_used_ = 0;
  std::size_t offset_;
  std::size_t chunk_size_;
  bool input_ended_ = false;
};

// Takes parsed chunks in the order of the file.
class Committer {
 public:
  Committer(RunBuilder& builder, const SketchViewer& viewer)
      : builder_(builder),
        viewer_(viewer),
        timeline_(builder.unfinished()),
        diagnostics_(builder.run().diagnostics),
        assembler_(builder),
        forecasts_(builder.keeps_all()) {}

  void commit(Chunk& chunk) {
    if (!end_.closed && end_.rest.empty()) return accept(chunk, chunk.text(), chunk.offset());
    end_.rest += chunk.text();
    if (end_.rest.size() > kMaxPieceBytes) {
      throw Error((end_.closed ? "the text after its events, at byte " : "the event at byte ") +
                  std::to_string(rest_offset_) + (end_.closed ? "," : "") +
                  " is larger than 512 MiB");
    }
    if (end_.closed) return;
    // Waiting until it has doubled keeps a very long event from being scanned again for each chunk.
    if (end_.rest.size() >= 2 * scanned_) parse_rest(chunk, false);
  }

  ListEnd finish(Chunk& spare) && {
    if (!end_.closed && !end_.rest.empty()) parse_rest(spare, true);
    if (!end_.closed) end_.mid_event = !std::exchange(end_.rest, {}).empty();
    assembler_.finish();
    return std::move(end_);
  }

 private:
  void parse_rest(Chunk& chunk, bool is_last) {
    const std::string rest = std::move(end_.rest);
    chunk.mend_and_parse(rest, is_last);
    accept(chunk, rest, rest_offset_);
  }

  void accept(const Chunk& chunk, std::string_view text, std::size_t offset) {
    assembler_.add(chunk.parser);
    if (forecasts_ && timeline_.size() >= next_forecast_) {
      next_forecast_ *= 2;
      require_memory_to_finish(timeline_.size(), chunk.fraction_read);
    }
    if (viewer_) sketcher_.show_if_due(builder_, chunk.fraction_read, viewer_);
    report(DiagnosticCode::Repaired, "Events were invalid JSON and have been repaired",
           chunk.outcome.repaired, offset);
    report(DiagnosticCode::Dropped, "Stretches of invalid JSON could not be repaired",
           chunk.outcome.unreadable, offset);
    end_.closed = chunk.outcome.list_ended;
    end_.rest = text.substr(chunk.outcome.consumed);
    rest_offset_ = offset + chunk.outcome.consumed;
    scanned_ = end_.rest.size();
  }

  void report(DiagnosticCode code, std::string message, const std::vector<std::size_t>& positions,
              std::size_t offset) {
    if (positions.empty()) return;
    Diagnostic diagnostic{code, std::move(message), std::ssize(positions)};
    for (std::size_t i = 0; i < std::min(positions.size(), Diagnostics::kMaxPlaces); ++i) {
      diagnostic.places.push_back("byte " + std::to_string(offset + positions[i]));
    }
    diagnostics_.add(diagnostic);
  }

  const RunBuilder& builder_;
  const SketchViewer& viewer_;
  Sketcher sketcher_;
  const Timeline& timeline_;
  Diagnostics& diagnostics_;
  Assembler assembler_;
  bool forecasts_;  // A part of a run says nothing about what the rest of the file will add.
  std::size_t next_forecast_ = 1 << 19;
  ListEnd end_;  // Until the list is closed, `rest` is the start of an unfinished event.
  std::size_t rest_offset_ = 0;
  std::size_t scanned_ = 0;
};

// Runs the stages. A thread that finishes out of turn parks its chunk and takes another; whoever
// brings the chunk that is due commits it and those parked behind it.
class Scheduler {
 public:
  Scheduler(Splitter& splitter, Committer& committer, std::span<Chunk> chunks)
      : splitter_(splitter), committer_(committer) {
    for (Chunk& chunk : chunks) free_.push_back(&chunk);
  }

  void work() {
    try {
      while (Chunk* chunk = take_free()) {
        std::unique_lock reading(read_mutex_);
        if (!splitter_.fill(*chunk)) break;
        const std::size_t turn = filled_++;
        reading.unlock();
        chunk->parse();
        hand_in(turn, chunk);
      }
    } catch (...) {
      stop();
      throw;
    }
    stop();
  }

 private:
  Chunk* take_free() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [this] { return stopped_ || !free_.empty(); });
    if (stopped_) return nullptr;
    Chunk* chunk = free_.back();
    free_.pop_back();
    return chunk;
  }

  void hand_in(std::size_t turn, Chunk* chunk) {
    std::unique_lock lock(mutex_);
    parked_[turn] = chunk;
    while (auto due = parked_.extract(committed_)) {
      lock.unlock();
      committer_.commit(*due.mapped());
      lock.lock();
      ++committed_;
      free_.push_back(due.mapped());
      freed_.notify_one();
    }
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    freed_.notify_all();
  }

  Splitter& splitter_;
  Committer& committer_;
  std::mutex read_mutex_;
  std::size_t filled_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Chunk*> free_;
  std::map<std::size_t, Chunk*> parked_;
  std::size_t committed_ = 0;
  bool stopped_ = false;
};

}  // namespace

ListEnd read_event_list(Input& input, std::string first_bytes, std::size_t offset,
                        RunBuilder& builder, std::size_t chunk_size) {
  const std::size_t threads = std::min(core_count(), kMaxThreads);
  std::vector<Chunk> chunks(2 * threads);
  Splitter splitter(input, std::move(first_bytes), offset, chunk_size);
  Committer committer(builder, input.viewer());
  Scheduler scheduler(splitter, committer, chunks);
  parallel_for(threads, [&](std::size_t /*thread*/) { scheduler.work(); });
  return std::move(committer).finish(chunks[0]);
}

}  // namespace warpsight::chrome
