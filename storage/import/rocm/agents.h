#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "storage/build/gpu_builder.h"

namespace warpsight::rocm {

// Lists a GPU. `property` gives one of its agent's numbers by the name that rocprofv3 has for it.
inline void add_agent(Run& run, std::int64_t index, std::string_view name,
                      const std::function<MaybeInteger(std::string_view)>& property) {
  add_device(run, index, name,
             {.memory = if_positive(property("local_mem_size")),
              .sms = property("cu_count"),
              .warp_size = property("wave_front_size"),
              .threads_per_block = property("workgroup_max_size")});
}

}  // namespace warpsight::rocm
