#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/import/protobuf/wire.h"

// The messages of XLA's tsl/profiler/protobuf/xplane.proto. All views point into the plane's bytes.
namespace warpsight::xplane {

// An argument of an event, or a fact about a plane.
struct Stat {
  enum Type : std::uint32_t { kDouble = 2, kUnsigned, kSigned, kText, kBytes, kReference };

  explicit Stat(std::string_view message) {
    protobuf::for_each_field(message, [this](const protobuf::Field& field) {
      if (field.number == 1) {
        name = field.value;
      } else {
        value = field;
      }
    });
  }
  bool is_integer() const {
    return value.number == kSigned || (value.number == kUnsigned && value.integer() >= 0);
  }

  std::uint64_t name = 0;  // For Plane::stat_name().
  protobuf::Field value;
};

struct EventMetadata {
  std::string_view name;
  std::string_view display_name;
  std::vector<Stat> stats;
};

// A thread, a stream, or a row that is derived from those.
struct Line {
  explicit Line(std::string_view message);

  std::int64_t id = 0;
  std::string_view name;
  std::int64_t start_ns = 0;
};

// A host or a device.
struct Plane {
  explicit Plane(std::string_view message);

  std::string_view stat_name(std::uint64_t number) const;
  // A string, or the one that a reference stands for.
  std::string_view text(const Stat& stat) const;
  std::string json(const Stat& stat) const;
  const Stat* find(const std::vector<Stat>& among, std::string_view wanted) const;

  std::string_view name;
  std::vector<std::string_view> lines;
  std::vector<Stat> stats;
  std::unordered_map<std::uint64_t, EventMetadata> events;
  std::unordered_map<std::uint64_t, std::string_view> stat_names;
};

}  // namespace warpsight::xplane
