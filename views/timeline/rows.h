#pragma once

#include <QString>
#include <cstdint>
#include <vector>

#include "views/timeline/scene.h"

namespace warpsight {

struct Pane;

// A horizontal strip of the timeline.
struct Row {
  enum class Type : std::uint8_t { Group, Track, Busy, Counter, Ribbons };

  static constexpr double kLaneHeight = 18;
  static constexpr double kPadding = 3;

  Type type = Type::Track;
  std::size_t pane = 0;
  std::size_t subject = 0;  // The index of its track, GPU or counter.
  QString name;
  QString note;
  // A deep track shows its first few lanes until it is opened. A closed group hides its rows.
  std::size_t lanes = 0;
  std::size_t lanes_when_closed = 0;
  bool can_toggle = false;
  bool is_open = false;
  std::pair<double, double> value_range;  // Of a counter.

  // Set by stack_rows().
  double top = 0;
  double height = 0;

  TrackId track() const { return id_at<TrackId>(subject); }
  std::size_t shown_lanes() const { return is_open ? lanes : std::min(lanes, lanes_when_closed); }
};

// Every track of a run, by process: the host first, then the GPUs.
std::vector<Row> rows_of_run(const Scene& scene);
// The main tracks of two runs, mirrored so that their streams face each other across the ribbons.
std::vector<Row> rows_of_pair(const Scene& before, const Scene& after);

// The collectives of all ranks, one above the other, and then each rank's tracks, with only
// the GPUs open.
std::vector<Row> rows_of_job(const std::vector<Pane>& ranks, Nanos clock_error);

// Gives each row its place, and returns the height of all.
double stack_rows(std::vector<Row>& rows);

}  // namespace warpsight
