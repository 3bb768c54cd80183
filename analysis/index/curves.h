#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// The least and the greatest of some values. With none, `low` is above `high`.
struct Bounds {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(const Bounds& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  bool operator==(const Bounds&) const = default;
};

// A value that holds from each sample to the next, with its bounds over any time in logarithmic
// time, so that a peak shows at every zoom.
class Series {
 public:
  Series() = default;
  // Samples must be in time order. A span is borrowed, not copied.
  explicit Series(std::span<const Counter::Sample> samples);
  explicit Series(std::vector<Counter::Sample>&& samples);

  bool empty() const { return samples().empty(); }
  // Empty before the first sample.
  std::optional<double> at(Nanos time) const;
  Bounds within(Interval time) const;
  const Bounds& overall() const { return overall_; }
  std::size_t memory_bytes() const;

 private:
  std::span<const Counter::Sample> samples() const { return own_.empty() ? borrowed_ : own_; }
  void summarise();
  Bounds entry(std::size_t level, std::size_t index) const;
  Bounds between(std::size_t first, std::size_t last) const;

  std::span<const Counter::Sample> borrowed_;
  std::vector<Counter::Sample> own_;
  std::vector<std::vector<Bounds>> levels_;  // Each entry bounds several of the level below.
  Bounds overall_;
};

struct Curve {
  ProcessId process{};
  std::string name;
  std::string meaning;
  bool is_bytes = false;
  Series values;
  Series reserved;  // What PyTorch's allocator holds, in use or not.
};

// The trace's counters, then each device's memory by PyTorch's "[memory]" events. `timeline` must
// outlive them.
std::vector<Curve> curves_of(const Timeline& timeline);

}  // namespace warpsight
