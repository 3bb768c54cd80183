#pragma once

#include <cstddef>
#include <cstdint>

// The memory that CUPTI fills. It is zeroed when it comes back, and not when a launch waits for it.
namespace warpsight::inject {

struct ActivityBuffer {
  std::uint8_t* bytes;
  std::size_t size;
};

void prepare_activity_buffers();
ActivityBuffer take_activity_buffer();
void give_back_activity_buffer(ActivityBuffer buffer);

}  // namespace warpsight::inject
