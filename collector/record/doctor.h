#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/progress.h"

// Finds out what can be captured here, by trying it. Drivers and libraries are loaded in other
// processes, since a broken one may crash.
namespace warpsight::collector {

struct Check {
  enum class Result : std::uint8_t { Ok, Missing, Failed };

  std::string key;
  std::string title;
  Result result = Result::Ok;
  std::string found;
  std::string advice;  // How to get what is missing.
};

struct DoctorOptions {
  std::string python;           // Empty for python3.
  std::filesystem::path cupti;  // Empty to search for it.
};

std::vector<Check> examine(const DoctorOptions& options, Progress& progress);

// Records a workload of known kernels, copies, streams and a graph, and checks the capture against
// it. With no GPU, there is one check, and it is Missing.
std::vector<Check> self_test(const DoctorOptions& options, Progress& progress);

}  // namespace warpsight::collector
