#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// What a run knows of its Python code, by thread: samples of stacks, or a slice for each call.
class PythonIndex {
 public:
  // Linear in the samples. `timeline` must outlive this.
  explicit PythonIndex(const Timeline& timeline);

  const Timeline& timeline() const { return timeline_; }
  // The usual time between two samples.
  Nanos period() const { return period_; }
  bool knows(ThreadId thread) const { return of(thread).known > 0; }
  // Null if the thread has samples, or nothing.
  const Track* slices_of(ThreadId thread) const { return of(thread).slices; }
  // Positions in Timeline::samples, in time order.
  std::span<const std::uint32_t> samples_of(ThreadId thread) const { return of(thread).samples; }
  std::span<const std::uint32_t> samples_touching(ThreadId thread, Interval span) const;

  // The innermost of the frames that a forked process has from its parent, which say nothing of
  // what it does. kNoCallSite for any other thread.
  CallSiteId inherited_frames(ThreadId thread) const;
  bool is_first_of_process(ThreadId thread) const;
  // The sampled threads but for helpers that mostly sleep, or that live for a moment.
  std::vector<ThreadId> working_threads() const;
  // The thread whose Python code answers for `thread`. One that runs little Python, as autograd's
  // does, works for `main`.
  ThreadId answering_for(ThreadId thread, ThreadId main) const;

 private:
  struct OfThread {
    std::vector<std::uint32_t> samples;
    const Track* slices = nullptr;
    Nanos known = 0;    // The time that either covers.
    Nanos working = 0;  // On a CPU, or at a batch, for which it may wait on a disk.
  };

  const OfThread& of(ThreadId thread) const { return threads_[index_of(thread)]; }

  const Timeline& timeline_;
  std::vector<OfThread> threads_;
  Nanos period_ = 1;
};

// Whether a run has samples or Python slices.
bool knows_python(const Timeline& timeline);

}  // namespace warpsight
