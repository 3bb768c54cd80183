#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace warpsight::fuzz {

// Changes a cell or a row of the SQLite file in the first `size` bytes of `buffer`, and gives its
// new size. Flipped bytes mostly stop at SQLite's own checks, whereas these changes reach ours.
// Gives nothing, and changes nothing, if the file is too broken for that.
std::optional<std::size_t> mutate_database(std::span<std::uint8_t> buffer, std::size_t size,
                                           unsigned seed);

}  // namespace warpsight::fuzz
