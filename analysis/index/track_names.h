#pragma once

#include <string>

#include "storage/model/run.h"

namespace warpsight {

// "GPU 0"
std::string gpu_name(const Process& gpu);
// "NVIDIA A100-PG509-200", or empty if the source does not say.
std::string device_model(const Run& run, const Process& gpu);

// A name, and a note to show beside it in a quieter colour.
struct Caption {
  std::string name;
  std::string note;
};

// "main thread", "autograd", "Stream 7" with the note "collectives", ...
Caption track_caption(const Timeline& timeline, const Track& track);

}  // namespace warpsight
