#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsight::cupti {

// Names for CUPTI's numbers, spelled as in PyTorch's traces so that runs of both compare.

// "Memcpy HtoD (Pageable -> Device)". Memory kinds are CUPTI's, which count pageable memory as 1.
std::string memcpy_name(std::int64_t copy_kind, std::int64_t source, std::int64_t destination);
std::string memset_name(std::int64_t memory_kind);
// The numbers for "HtoD" and for "pageable" or "device_static", or for a number as text. 0 if there
// is none.
std::int64_t copy_kind_named(std::string_view name);
std::int64_t memory_kind_named(std::string_view name);
std::string sync_name(std::int64_t type);
std::string overhead_name(std::int64_t kind);

inline constexpr std::int64_t kPeerToPeer = 10;  // The last of CUPTI's kinds of copy.
// Nsight Systems adds these kinds, for pages that unified memory moves.
inline constexpr std::int64_t kUnifiedHostToDevice = 11;
inline constexpr std::int64_t kUnifiedDeviceToHost = 12;
inline constexpr std::int64_t kUnifiedDeviceToDevice = 13;

// "cudaLaunchKernel_ptsz_v7000" → "cudaLaunchKernel": without the suffixes for the interface's
// version and for per-thread default streams, which the program's source does not have.
std::string_view plain_call_name(std::string_view name);

}  // namespace warpsight::cupti
