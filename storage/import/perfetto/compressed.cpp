#include "storage/import/perfetto/compressed.h"

#include <algorithm>
#include <memory>

#include <isa-l/igzip_lib.h>
#include <zstd.h>

namespace warpsight::perfetto {
namespace {

// `unpack` fills a buffer, and gives the size that it used, or nothing if it failed or needs more.
template <class Unpack>
std::optional<std::string> with_growing_buffer(std::size_t packed, const Unpack& unpack) {
  const std::size_t most = std::min(packed * 1024, std::size_t{256} << 20);
  for (std::size_t size = 16 * packed; size > 0 && size <= most; size *= 4) {
    std::string bytes(size, '\0');
    if (const std::optional<std::size_t> used = unpack(bytes)) {
      bytes.resize(*used);
      return bytes;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> inflate_packets(std::string_view zlib) {
  std::string packed(zlib);  // ISA-L asks for bytes that it may write.
  const auto state = std::make_unique<inflate_state>();
  return with_growing_buffer(packed.size(), [&](std::string& bytes) -> std::optional<std::size_t> {
    isal_inflate_init(state.get());
    state->crc_flag = ISAL_ZLIB;
    state->next_in = reinterpret_cast<std::uint8_t*>(packed.data());
    state->avail_in = static_cast<std::uint32_t>(packed.size());
    state->next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state->avail_out = static_cast<std::uint32_t>(bytes.size());
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH)
      return std::nullopt;
    return bytes.size() - state->avail_out;
  });
}

std::optional<std::string> unpack_zstd_packets(std::string_view zstd) {
  return with_growing_buffer(zstd.size(), [zstd](std::string& bytes) -> std::optional<std::size_t> {
    const std::size_t used = ZSTD_decompress(bytes.data(), bytes.size(), zstd.data(), zstd.size());
    return ZSTD_isError(used) != 0 ? std::nullopt : std::optional(used);
  });
}

}  // namespace warpsight::perfetto
