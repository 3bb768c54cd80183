#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/kind.h"

// What a prediction is asked about.
namespace warpsight {

// A target is what a change is made to: "layer:blocks.*.mlp", "class:Attention", or else a pattern
// for the names of events and Python functions.
inline constexpr std::string_view kLayerPrefix = "layer:";
inline constexpr std::string_view kClassPrefix = "class:";

// For exactly this name. That of a Python frame stands for its function.
std::string target_named(std::string_view name, Kind kind = Kind::Other);
std::string target_of_line(std::string_view file, std::int64_t line);
std::string target_of_layer(std::string_view path_or_class);
std::string target_of_class(std::string_view name);
// Throws Error if it is not valid.
void check_target(const std::string& target);

inline constexpr double kRemoved = std::numeric_limits<double>::infinity();
// The speeds that a change may have otherwise.
inline constexpr double kLeastSpeed = 1e-3;
inline constexpr double kMostSpeed = 1e6;

struct SpeedUp {
  std::string target;
  double times = kRemoved;
};

// They combine.
struct Changes {
  std::vector<SpeedUp> speed_ups;
  std::optional<double> gpu_speed;
  bool graphs = false;
  bool overlap = false;
  bool no_stragglers = false;
  bool roofline = false;
  std::string gpu_limits;  // For the roofline.

  bool empty() const {
    return speed_ups.empty() && !gpu_speed && !graphs && !overlap && !no_stragglers && !roofline;
  }
};

// The options of what-if that ask the same, for a shell.
std::string options_for(const Changes& changes);

}  // namespace warpsight
