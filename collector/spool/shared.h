#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstdint>
#include <ctime>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/spool/records.h"
#include "collector/spool/step_board.h"

// The memory that the recorder shares with the target's processes.
//
// A stream passes through a ring on its way to its file, in which each byte lies at its position in
// the stream. The recorder empties the rings. A writer that finds its ring full empties it itself,
// so it never waits for the recorder, and needs none. If both do so at once, they write the same
// bytes to the same place. A ring is a file, so it outlives a writer that is killed.
namespace warpsight::spool {

// Names the folder in shared memory that holds the control file and the rings.
inline constexpr const char* kSessionVariable = "WARPSIGHT_SESSION";
// The libcupti of the Python that is running, which sitecustomize finds.
inline constexpr const char* kWheelCuptiVariable = "WARPSIGHT_WHEEL_CUPTI";
// Names a mapping in each process whose Python has our hook on the import of PyTorch.
inline constexpr const char* kHookMark = "warpsight-torch-hook";
inline constexpr const char* kControlFile = "control";
// Prefixes of file names, each followed by the stream's number.
inline constexpr const char* kRingPrefix = "ring-";
inline constexpr const char* kStreamPrefix = "stream-";
// The recorder's own stream. A folder without it has been emptied, and is about to be left.
inline constexpr const char* kOwnStream = "stream-recorder";
// So that its old records can be removed, a stream may lie in files of this size: "stream-7", then
// "stream-7.1" and so on.
inline constexpr std::uint64_t kSegmentSize = std::uint64_t{1} << 20;

// Where the first of `size` bytes of a stream lie, and how many of them do.
struct Place {
  std::uint64_t segment;
  std::uint64_t offset;
  std::uint64_t size;
};

constexpr Place place_of(std::uint64_t position, std::uint64_t size, bool has_segments) {
  if (!has_segments) return {0, position, size};
  const std::uint64_t offset = position % kSegmentSize;
  return {position / kSegmentSize, offset, std::min(size, kSegmentSize - offset)};
}

// Change it with the layout of anything in this folder.
inline constexpr std::uint64_t kSharedMagic = 0x5753'6861'7265'0003;

// Whether events are being captured, in one word so that asking costs one load.
class Gate {
 public:
  struct State {
    std::uint64_t word;

    bool is_open() const { return static_cast<std::uint32_t>(word) > kZero; }
    // An event's key, made such that a beginning never pairs with an end from after a pause.
    std::uint64_t key(std::uint64_t in_48_bits) const { return in_48_bits ^ (word >> 32 << 48); }
  };

  State state() const { return {word_.load(std::memory_order_relaxed)}; }
  // Sleeps until the state is another. It may also return sooner.
  void wait_for_change(State known) const {
    syscall(SYS_futex, &word_, FUTEX_WAIT, static_cast<std::uint32_t>(known.word), nullptr);
  }
  void wake_all() const { syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX); }

  // The gate is open while somebody has asked for capture and the recorder does not hold it back.
  void ask() { change(1); }
  // withdraw() and hold() return whether they closed the gate.
  bool withdraw() { return change(-1); }
  bool hold() { return change(-kHold); }
  void release() { change(kHold); }

 private:
  static constexpr std::uint32_t kZero = 1U << 31;
  static constexpr std::int64_t kHold = 1 << 20;

  bool change(std::int64_t by) {
    const auto step = static_cast<std::uint64_t>(by);
    const State before{word_.fetch_add(step)};
    const bool closed = before.is_open() && !State{before.word + step}.is_open();
    if (closed) word_.fetch_add(std::uint64_t{1} << 32);
    wake_all();
    return closed;
  }

  static_assert(std::endian::native == std::endian::little, "the futex is the word's low half");
  std::atomic<std::uint64_t> word_ = kZero;  // Pauses so far, above the balance of requests.
};

using Path = std::array<char, 4096>;

struct Control {
  std::uint64_t magic = kSharedMagic;
  Gate gate;
  bool ticks_are_tsc = false;
  bool wants_shapes = false;
  bool wants_memory = false;
  bool may_capture_again = false;       // After the gate has been open and has closed.
  bool follows_profiler_calls = false;  // cudaProfilerStart and cudaProfilerStop.
  bool cupti_was_chosen = false;        // By the user, so it goes before a wheel's.
  // The gate may be closed for long, and capture may begin a moment after it opens.
  bool has_long_pauses = false;
  bool has_segments = false;       // See kSegmentSize.
  std::uint64_t epoch_offset = 0;  // From the monotonic clock to the time since 1970.

  alignas(64) std::atomic<std::uint32_t> streams = 0;
  std::atomic<std::uint32_t> processes = 0;
  std::atomic<std::uint32_t> broken_streams = 0;  // Streams that found no room.
  std::atomic<std::uint32_t> profiler_starts = 0;
  std::atomic<bool> writes_step_ends = false;  // To the streams, for captures of steps.

  StepBoard steps;

  Path spool_folder{};
  Path cupti{};  // For a process that has none of its own.
};

// A ring's file is kRingSize bytes of the stream, and then this.
struct RingState {
  std::atomic<std::uint64_t> magic;  // Set last.
  std::int64_t pid;
  // Positions in the stream, both between records.
  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> saved;

  void mark_saved(std::uint64_t up_to) {
    std::uint64_t known = saved.load();
    while (known < up_to && !saved.compare_exchange_weak(known, up_to)) {
    }
  }
};

inline constexpr std::size_t kRingSize = std::size_t{1} << 20;
inline constexpr std::size_t kRingFileSize = kRingSize + sizeof(RingState);

inline std::uint64_t nanos_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 +
         static_cast<std::uint64_t>(now.tv_nsec);
}

inline Ticks ticks_now([[maybe_unused]] const Control& control) {
#ifdef __x86_64__
  if (control.ticks_are_tsc) return __builtin_ia32_rdtsc();
#endif
  return nanos_on(CLOCK_MONOTONIC);
}

// One moment on both clocks. The tightest of a few tries is the one that was not interrupted.
template <class OtherClock>
Anchor take_anchor(const Control& control, const OtherClock& other_clock) {
  Anchor best{};
  Ticks tightest = ~Ticks{0};
  for (int i = 0; i < 5; ++i) {
    const Ticks before = ticks_now(control);
    const std::uint64_t nanos = other_clock();
    const Ticks width = ticks_now(control) - before;
    if (width >= tightest) continue;
    tightest = width;
    best = {before + width / 2, nanos};
  }
  return best;
}

}  // namespace warpsight::spool
