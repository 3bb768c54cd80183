#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/change.h"
#include "analysis/steps/steps.h"

// A run as a list that can be aligned with another's.
namespace warpsight {

// GPU work in the order of launch, or where there is none, the host's calls with their self time.
enum class Subject : std::uint8_t { GpuWork, HostCalls };

using Hash = std::uint64_t;
Hash mix(Hash hash, Hash value);
Hash name_hash(std::string_view name, Kind kind);

// For each event of a host track, its duration less its children's.
std::vector<Nanos> self_times(const Timeline& timeline);

// A kernel together with the ops that launch it, or a host call with its outermost op. The names
// are the timeline's.
struct SiteName {
  std::string_view name;
  std::string_view op;            // Empty if there is none.
  std::string_view outer_op;      // The op that the program called: aten::linear around aten::mm.
  std::string_view kernel_class;  // Empty for a host call.
  Kind kind = Kind::Other;
  Kind op_kind = Kind::Op;

  Hash name_key = 0;
  Hash op_key = 0;
  Hash outer_key = 0;

  // The site's name in a row of ops, or in any other row.
  std::string_view listed_as(bool among_ops) const {
    if (!among_ops) return name;
    return op.empty() ? kOutsideAnyOp : op;
  }
};

// With what it takes to find its partner on the other side.
struct Site : SiteName {
  Hash spelling_key = 0;
  Hash family_key = 0;
  Hash key = 0;  // Of the name and the op.

  std::string words;  // Of the name.
  // Of each op around it. The sites of one op share them.
  std::shared_ptr<const std::vector<std::string>> caller_words;
  bool says_fused = false;

  // Whether the name has one of the ops of `other` in it, as a fused kernel's does.
  bool mentions(const Site& other) const;
};

struct Item {
  EventId event = kNoEvent;
  EventId op = kNoEvent;
  EventId outer_op = kNoEvent;
  std::uint32_t site = 0;
  bool begins_op = false;
  bool is_dispatched_again = false;  // An only child with its parent's name, and so the same call.
  bool is_in_step = false;  // A segment also holds what lies between its step and the next.
  Nanos time = 0;
};

class Sequence {
 public:
  struct Segment {
    std::size_t begin = 0;
    std::size_t end = 0;
    Hash pattern = 0;  // Equal for segments with the same sites in the same order.
  };

  Sequence() = default;
  // The segments are what comes before the first step, each step, and what comes after the last.
  // GPU work goes by when it was launched. Within a segment, GPUs or threads follow each other.
  Sequence(const Timeline& timeline, Subject subject, Steps steps);

  const Timeline& timeline() const { return *timeline_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Site>& sites() const { return sites_; }
  const std::vector<Item>& items() const { return items_; }
  const std::vector<Segment>& segments() const { return segments_; }

  std::span<const Item> items_of(std::size_t segment) const {
    const Segment& part = segments_[segment];
    return std::span(items_).subspan(part.begin, part.end - part.begin);
  }
  const Site& site(const Item& item) const { return sites_[item.site]; }

 private:
  const Timeline* timeline_ = nullptr;
  std::vector<Step> steps_;
  std::vector<Site> sites_;
  std::vector<Item> items_;
  std::vector<Segment> segments_;
};

}  // namespace warpsight
