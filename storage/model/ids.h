#pragma once

#include <cstdint>

#include "base/ids.h"
#include "base/time.h"

namespace warpsight {

// Positions in the arrays of one timeline. Separate types keep them from being mixed up.
enum class EventId : std::uint32_t {};
enum class SymbolId : std::uint32_t {};
enum class StringId : std::uint32_t {};
enum class ProcessId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class TrackId : std::uint32_t {};
enum class ArgSetId : std::uint32_t {};
enum class ArgsId : std::uint32_t {};
enum class FrameId : std::uint32_t {};
enum class CallSiteId : std::uint32_t {};

inline constexpr EventId kNoEvent{0xFFFFFFFF};
inline constexpr CallSiteId kNoCallSite{0xFFFFFFFF};
inline constexpr ArgSetId kEmptyArgSet{0};
inline constexpr ArgsId kNoArgs{0};

}  // namespace warpsight
