#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/build/run_builder.h"

// Events that come in parts. A file need not be in time order, so the parts are joined at its end.
namespace warpsight::chrome {

// The arguments of both ends. Where they share a key, the end's value holds.
ArgsId merged_args(ArgsStore& store, ArgsId at_begin, ArgsId at_end);

// Slices with a separate begin and end: B and E on a thread, or async ones that share an id.
class SlicePairs {
 public:
  void begin(std::string_view key, const EventRecord& event) { add(key, event, false); }
  void end(std::string_view key, const EventRecord& event) { add(key, event, true); }
  void finish(RunBuilder& builder);

 private:
  struct Part {
    EventRecord event;
    StringId key{};
    bool is_end = false;
  };

  void add(std::string_view key, const EventRecord& event, bool is_end) {
    parts_.push_back({event, keys_.intern(key), is_end});
  }

  StringPool keys_;
  std::vector<Part> parts_;
};

// The points of arrows that share a category, a name and an id.
class FlowChains {
 public:
  enum class Step : std::uint8_t { Start, Middle, End };
  struct Point {
    FlowRecord::End place;
    SymbolId symbol{};
    Step step = Step::Start;
    bool to_next_event = false;
    StringId key{};
  };

  void add(std::string_view key, Point point) {
    point.key = keys_.intern(key);
    points_.push_back(point);
  }
  void finish(RunBuilder& builder);

 private:
  StringPool keys_;
  std::vector<Point> points_;
};

}  // namespace warpsight::chrome
