#pragma once

#include <QString>
#include <algorithm>
#include <cstdint>

#include "storage/model/ids.h"

namespace warpsight {

// A horizontal strip of the timeline. In a list of rows, a group is followed by its members.
struct Row {
  enum class Type : std::uint8_t { Group, Track, Projection, Busy, Counter, Ribbons };

  static constexpr double kLaneHeight = 18;
  static constexpr double kPadding = 3;

  Type type = Type::Track;
  std::size_t pane = 0;
  std::size_t subject = 0;  // The index of its track, projected track, GPU or curve.
  QString name;
  QString note;
  // A closed track shows only its first lanes. A closed group hides its rows.
  std::size_t lanes = 0;
  std::size_t lanes_when_closed = 0;
  std::size_t lanes_that_fit = SIZE_MAX;  // Set by squeeze_host_rows().
  bool can_toggle = false;
  bool is_open = false;
  bool is_filtered_out = false;
  int pin = 0;  // Pinned rows come first, in this order. The others have 0.

  // Set by TimelineState::restack(). A hidden row has no height.
  std::size_t group = 0;
  double top = 0;
  double height = 0;

  bool is_group() const { return type == Type::Group; }
  bool has_lanes() const { return type == Type::Track || type == Type::Projection; }
  TrackId track() const { return id_at<TrackId>(subject); }
  std::size_t wanted_lanes() const { return is_open ? lanes : std::min(lanes, lanes_when_closed); }
  std::size_t shown_lanes() const { return std::min(wanted_lanes(), lanes_that_fit); }
  bool is_expanded() const { return is_open && lanes <= lanes_that_fit; }
  void set_open(bool open) {
    is_open = open;
    lanes_that_fit = SIZE_MAX;
  }
};

}  // namespace warpsight
