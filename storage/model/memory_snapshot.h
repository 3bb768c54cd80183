#pragma once

#include <string_view>

// What the analyses need to know of a run that was read from one of PyTorch's memory snapshots.
namespace warpsight {

inline constexpr std::string_view kSnapshotFormat = "pytorch-memory-snapshot";
// A key of Run::metadata. It is set if the allocator had that setting.
inline constexpr std::string_view kExpandableSegmentsKey = "expandable_segments";

}  // namespace warpsight
