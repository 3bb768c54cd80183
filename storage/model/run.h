#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json_members.h"
#include "storage/model/diagnostics.h"
#include "storage/model/summary.h"
#include "storage/model/timeline.h"

namespace warpsight {

struct Device {
  std::int64_t index = 0;
  std::string name;
  // A JSON object with all that the source says. DeviceProperties reads it.
  std::string properties = "{}";

  bool operator==(const Device&) const = default;
};

struct Digest;

// One execution of a program. It has a timeline if it came from a trace, or else a summary.
struct Run {
  std::string label;
  std::string source;                // The file that it was first read from.
  std::string format;                // Of that file: "pytorch-trace", "nsys-sqlite", ...
  std::optional<std::int64_t> rank;  // Within a distributed job.

  std::optional<Timeline> timeline;
  Summary summary;
  // Set if the summary was made of a trace, with the results that the analyses keep of it.
  std::shared_ptr<const Digest> digest;
  std::vector<Measurement> measurements;
  std::vector<Metric> metrics;

  std::vector<Device> devices;
  std::vector<JsonMember> metadata;  // What else the source says about the run.
  Diagnostics diagnostics;
};

// Finished runs are shared between threads and views, and never change.
using RunPtr = std::shared_ptr<const Run>;

}  // namespace warpsight
