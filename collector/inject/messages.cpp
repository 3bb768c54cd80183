// Lets python/_warpsight.py say things in the recording.

#include <tuple>

#include <sys/mman.h>
#include <unistd.h>

#include "collector/inject/session.h"
#include "collector/inject/stream.h"

namespace warpsight::inject {

WARPSIGHT_EXPORT void warpsight_warn(const char* message) {
  if (join_session()) warn(message);
}

WARPSIGHT_EXPORT void warpsight_note(const char* message) {
  if (join_session()) note(message);
}

// A mapping shows from outside, passes to a forked child and ends with an exec, as the hook does.
WARPSIGHT_EXPORT void warpsight_mark_as_hooked() {
  const int file = join_session() ? memfd_create(spool::kHookMark, MFD_CLOEXEC) : -1;
  if (file < 0) return;
  std::ignore = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file, 0);
  close(file);
}

WARPSIGHT_EXPORT void warpsight_fact(const char* key, const char* text) {
  if (!join_session()) return;
  if (Stream* stream = this_threads_stream()) stream->fact(key, text);
}

}  // namespace warpsight::inject
