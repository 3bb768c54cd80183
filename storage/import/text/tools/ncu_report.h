#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/text/scan/tool.h"

namespace warpsight::text {

// What Nsight Compute printed for one run, in whichever layout. The numbers are read at the end,
// when the most is known about how they are written.
class NcuReport {
 public:
  struct Launch {
    std::string kernel;
    std::optional<std::int64_t> id;  // Empty for a summary of several launches.
    std::string device;
    std::int64_t invocations = 1;
  };

  NcuReport(Draft& draft, NumberStyle::Fallback fallback) : draft_(draft), style_(fallback) {}

  Draft& draft() { return draft_; }
  std::size_t launch_count() const { return launches_.size(); }

  void begin_launch(Launch launch);
  // Adds a metric to the latest launch. continue_value() appends a line to its value.
  void add(std::string_view section, std::string_view name, std::string_view unit,
           std::string_view value, Place place);
  void continue_value(std::string_view text);

  // Gives the run its metrics, and a row for each kernel.
  void finish();

 private:
  struct Printed {
    std::size_t launch;
    std::string section;
    std::string name;
    std::string unit;
    std::string value;
    Place place;
  };

  void add_kernel_rows(const std::vector<MaybeNanos>& durations);

  Draft& draft_;
  NumberStyle style_;
  std::vector<Launch> launches_;
  std::vector<Printed> printed_;
};

}  // namespace warpsight::text
