#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/model/args.h"

namespace warpsight {

// A range's name, apart from what PyTorch's emit_nvtx adds to it for each call:
// "aten::mm, seq = 7, op_id = 9, sizes = [[2, 3], [3, 4]]". The views point into that text.
struct NvtxName {
  std::string_view name;
  std::optional<std::int64_t> sequence;
  std::optional<std::int64_t> op_id;
  std::string_view sizes;
  std::string_view input_op_ids;

  // Adds the suffixes under the keys that PyTorch's own traces use, where they have one.
  void write_args(ArgsWriter& args) const;
};

// Takes the sequence number and the op's id off a text that has no other suffix, and returns the
// name. Any other text is returned whole. It is many times quicker than split_nvtx_name().
std::string_view take_nvtx_ids(std::string_view text, std::array<std::int64_t, 2>& ids);

// Text with no such suffix is all name.
NvtxName split_nvtx_name(std::string_view text);

}  // namespace warpsight
