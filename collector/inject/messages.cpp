// Lets python/_warpsight.py say things in the recording.

#include "collector/inject/session.h"
#include "collector/inject/stream.h"

namespace warpsight::inject {

WARPSIGHT_EXPORT void warpsight_warn(const char* message) {
  if (join_session()) warn(message);
}

WARPSIGHT_EXPORT void warpsight_note(const char* message) {
  if (!join_session()) return;
  if (Stream* stream = this_threads_stream())
    stream->write(spool::Type::Note, stream->name(message), spool::Count{1});
}

WARPSIGHT_EXPORT void warpsight_fact(const char* key, const char* text) {
  if (!join_session()) return;
  if (Stream* stream = this_threads_stream()) stream->fact(key, text);
}

}  // namespace warpsight::inject
