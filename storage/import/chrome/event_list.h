#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::chrome {

// The position of the last '{' in `text` that seems to open an event after another, or npos.
// It is a guess, made without reading all that comes before; the parser finds out if it is wrong.
std::size_t last_event_start(std::string_view text);

// What mend_events() found. Positions count from the start of its text.
struct MendedEvents {
  std::size_t consumed = 0;  // The rest is an unfinished event, or follows the end of the list.
  bool list_ended = false;
  std::vector<std::size_t> repaired;
  std::vector<std::size_t> unreadable;
};

// Appends the whole events of `text`, a stretch of a list that may be damaged, to `out` as a valid
// JSON array. With `is_last`, no more text follows.
MendedEvents mend_events(std::string_view text, bool is_last, std::string& out);

}  // namespace warpsight::chrome
