#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/model/ids.h"

namespace warpsight {

// Why one event had to wait for another. The order of a thread or a stream, and the link from a
// launch to its work, are in the tracks and parents, and need no dependency.
enum class DependencyKind : std::uint8_t {
  Sync,        // From GPU work to the blocking call that waited for it.
  StreamWait,  // From GPU work to work on another stream, through a CUDA event.
  Thread,      // From one host thread to another: backward, or a loader and its workers.
  Collective,  // From one party of a collective or a send to another.
};

// The names in files and SQL.
inline constexpr std::array<std::string_view, 4> kDependencyNames = {"sync", "stream_wait",
                                                                     "thread", "collective"};

constexpr std::optional<DependencyKind> dependency_kind_named(std::string_view name) {
  for (std::size_t i = 0; i < kDependencyNames.size(); ++i) {
    if (kDependencyNames[i] == name) return id_at<DependencyKind>(i);
  }
  return std::nullopt;
}

struct Dependency {
  EventId from{};
  EventId to{};  // The one that waited.
  DependencyKind kind = DependencyKind::Sync;
  bool is_inferred = false;  // Guessed from times, where the source does not state it.

  bool operator==(const Dependency&) const = default;
};

}  // namespace warpsight
