#pragma once

#include <malloc.h>

namespace warpsight {

// Gives free pages back to the system. What one thread has freed is otherwise of no use to another.
inline void release_free_memory() {
  malloc_trim(0);
}

}  // namespace warpsight
