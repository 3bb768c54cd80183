#pragma once

#include <cstddef>
#include <string>

#include "storage/build/run_builder.h"
#include "storage/import/core/input.h"

namespace warpsight::chrome {

// Small enough that a chunk and simdjson's index of it stay in a core's cache.
inline constexpr std::size_t kChunkSize = std::size_t{256} << 10;

// The most that is held at once: of one event, or of the text before or after the list.
inline constexpr std::size_t kMaxPieceBytes = std::size_t{512} << 20;

struct ListEnd {
  bool closed = false;     // The list has its ']'.
  bool mid_event = false;  // The input ends inside an event.
  std::string rest;        // What follows the list.
};

// Reads a list of events of any length on all cores, in bounded memory. `first_bytes` were already
// taken from `input`, begin after the list's '[', and stand at `offset` in the whole text.
//
// Each thread takes a chunk that ends where an event seems to start, and parses it by itself. The
// results are committed in the order of the file. A chunk that simdjson refuses goes through the
// repairer. If a chunk turns out to end inside an event, the leftover is put in front of the next
// one, which is parsed again: a wrong guess costs time and never changes the result.
ListEnd read_event_list(Input& input, std::string first_bytes, std::size_t offset,
                        RunBuilder& builder, std::size_t chunk_size);

}  // namespace warpsight::chrome
