#pragma once

#include <atomic>

#include "collector/inject/python_api.h"
#include "collector/inject/python_layout.h"
#include "collector/inject/stream.h"

namespace warpsight::inject {

// Set by --stacks.
extern constinit std::atomic<bool> wants_frames;  // NOLINT(bugprone-dynamic-static-initializers)

// The calling thread's stack, for a spool::Stack: the nn.Modules that it is calling, and with
// --stacks its Python frames. 0 if there is neither. It does not depend on the gate.
spool::NameId python_stack(Stream& stream);

// The same, for a caller that has the place.
spool::NameId python_stack(Stream& stream, const PythonPlace& place);

// The same, but always with Python's frames, and it never takes the GIL. So a module that no op has
// met yet has no path.
spool::NameId python_stack_without_gil(Stream& stream);

// Where the calling thread is in Python. Give it the place of an op that is still running, if there
// is one, which saves asking Python for the thread.
inline PythonPlace python_place(const PythonPlace& outer = {}) {
  using python::layout;
  if (!python::frames_are_readable.load(std::memory_order_acquire)) return {};
  const Address thread = outer.thread != 0 ? outer.thread : python::api.this_threads_state();
  Address frame = thread == 0 ? 0 : read_at(thread + layout.frames->in_thread);
  if (layout.frames->in_c_frame && frame != 0) frame = read_at(frame + *layout.frames->in_c_frame);
  if (frame == 0) return {};
  return {thread, frame, read_at<std::uint32_t>(frame + layout.frames->position)};
}

}  // namespace warpsight::inject
