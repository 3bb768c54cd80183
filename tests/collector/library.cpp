// A library with NVTX in it, for a Python program to call.

#include <nvtx3/nvToolsExt.h>

extern "C" void mark(const char* name) {
  nvtxMarkA(name);
}
