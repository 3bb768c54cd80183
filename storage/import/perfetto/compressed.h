#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpsight::perfetto {

// The packets inside a packet. Empty if they are damaged, or far larger than Perfetto makes them.
std::optional<std::string> inflate_packets(std::string_view zlib);
std::optional<std::string> unpack_zstd_packets(std::string_view zstd);

}  // namespace warpsight::perfetto
