#pragma once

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

// Text with no such suffix is all name.
NvtxName split_nvtx_name(std::string_view text);

}  // namespace warpsight
