#include "collector/record/installation.h"

#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "base/run_program.h"

namespace warpsight::collector {
namespace {

fs::path installed(const char* part) {
  if constexpr (WARPSIGHT_CAN_RECORD == 0) {
    throw Error(
        "this build of Warpsight cannot record. Recording needs the CUPTI and NVTX headers at "
        "build time, which scripts/setup gets");
  }
  std::error_code unknown;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
  fs::path path = prefix / "lib" / "warpsight" / part;
  if (!fs::exists(path, unknown))
    throw Error(path.string() + ": this part of Warpsight is missing; install it again");
  return path;
}

// The likeliest to be the program's own come first.
std::vector<fs::path> toolkits() {
  std::vector<fs::path> found;
  std::error_code unknown;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    found.emplace_back(environment(variable));
  if (const auto nvcc = find_program("nvcc"))
    found.push_back(fs::canonical(*nvcc, unknown).parent_path().parent_path());
  found.insert(found.end(), {"/usr/local/cuda", "/opt/cuda"});
  // What scripts/cuda-headers has fetched.
  const fs::path cache = environment("XDG_CACHE_HOME");
  found.push_back((cache.empty() ? fs::path(environment("HOME")) / ".cache" : cache) /
                  "warpsight/cuda/nvidia/cu13");
  std::erase_if(found, [](const fs::path& path) { return !path.is_absolute(); });
  return found;
}

}  // namespace

fs::path injected_library() {
  return installed("libwarpsight_inject.so");
}

fs::path preloaded_library() {
  return installed("libwarpsight_preload.so");
}

fs::path python_hooks_folder() {
  return installed("python/sitecustomize.py").parent_path();
}

fs::path probe_program() {
  return installed("warpsight-probe");
}

fs::path find_cupti() {
  for (const fs::path& toolkit : toolkits()) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
        std::error_code unknown;
        if (fs::exists(toolkit / folder / name, unknown)) return toolkit / folder / name;
      }
    }
  }
  return {};
}

}  // namespace warpsight::collector
