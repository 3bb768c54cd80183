#pragma once

#include <QRectF>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/steps/steps.h"
#include "views/timeline/scene.h"

namespace warpsight {

class Matches;

// The part of a collective's kernel in which its rank waited for another.
struct Wait {
  Interval span;
  EventId kernel = kNoEvent;
};

// Some events of a scene, in the two forms that drawing asks for.
struct Highlights {
  std::vector<Lanes::Position> positions;  // Sorted.
  std::vector<bool> by_event;              // Empty if there are none.
};

// One of the runs on a timeline.
struct Pane {
  ScenePtr scene;
  Nanos offset = 0;  // The run's time that stands at the ruler's zero.
  Highlights highlighted;
  std::vector<Wait> waits;                   // In time order.
  std::shared_ptr<const Steps> found_steps;  // Null until they have been looked for.

  const Steps& steps() const {
    static const Steps none;
    return found_steps ? *found_steps : none;
  }
  bool has_marked_steps() const {
    return steps().source == StepSource::Markers || steps().source == StepSource::Range;
  }
  Interval on_ruler(Interval time) const { return {time.begin - offset, time.end - offset}; }
};

struct Pick {
  std::size_t pane = 0;
  EventId event = kNoEvent;

  bool operator==(const Pick&) const = default;
};

// What is drawn at a point. For a projected range, `time` is when the GPU worked for it.
struct Hit {
  Pick pick;
  Interval time;  // The run's own.
  QRectF rect;
  bool is_projected = false;
  const SpanLook* look = nullptr;

  bool operator==(const Hit&) const = default;
};

struct PaneMark {
  std::size_t pane = 0;
  Mark mark;

  bool operator==(const PaneMark&) const = default;
};

// Joins a span of the first pane to one of the second.
struct Ribbon {
  Interval before;
  Interval after;
};

// A stretch of the critical path on one track.
struct PathLeg {
  std::size_t pane = 0;
  TrackId track{};
  Interval span;  // On the ruler.
};

// All that a frame depends on, with the mapping between times and pixels.
//
// From the top: the strip of the whole run, the ruler, the marks if there are any, the pinned rows,
// the rows that scroll, and the dock: the head of a GPU that would be below the bottom edge.
struct TimelineState {
  static constexpr double kGutter = 190;   // The width of the track names.
  static constexpr double kPinWidth = 20;  // At the right of a name.
  static constexpr double kSlack = 4;      // How far a hand may miss.
  static constexpr double kRulerHeight = 24;
  static constexpr double kMarksHeight = 20;

  enum class Part : std::uint8_t { Pinned, Scrolling, Docked };
  static constexpr std::array kParts = {Part::Pinned, Part::Scrolling, Part::Docked};

  std::vector<Pane> panes;
  std::vector<Row> rows;
  QSizeF size;
  double pixel_ratio = 1;
  // The visible time, on the ruler.
  double begin = 0;
  double span = 1;

  std::size_t main_pane = 0;  // The one that the strip shows, and that gets new marks.
  std::optional<Pick> selected;
  std::vector<Flow> arrows;  // In the selected event's pane.
  // What is drawn for that event, on its track and wherever it is projected.
  std::vector<std::pair<const RowEvents*, EventId>> outlined;
  std::optional<Interval> range;
  bool range_is_on_gpu = false;    // It was dragged over a GPU's rows.
  std::optional<Interval> marked;  // A gap or a step, on the ruler. It limits no table.
  std::vector<PaneMark> marks;     // In their order on the ruler.
  std::vector<Ribbon> ribbons;
  std::shared_ptr<const std::vector<PathLeg>> path;  // In time order.
  bool dims_others = false;                          // Fades the events that are not highlighted.
  std::shared_ptr<const Matches> matches;

  // What the pointer is at or drags.
  std::optional<QPointF> pointer;
  bool is_dragging = false;
  std::optional<Hit> hovered;
  std::optional<std::size_t> hovered_name;
  std::optional<double> drop_line;
  std::optional<Interval> strip_drag;

  // The first rows of a GPU's group, and where the group ends. All are measured as Row::top is.
  struct Dock {
    double top = 0;
    double bottom = 0;
    double end_of_group = 0;
  };
  // Set by scroll_to(). The dock is empty while its rows are in view by themselves.
  double scroll = 0;
  Dock dock;

  // Set by restack().
  struct Stack {
    std::vector<std::size_t> shown;                      // The rows with a height, from the top.
    std::vector<std::vector<std::size_t>> row_of_track;  // By pane.
    std::vector<Dock> docks;
    double height = 0;
    double pinned_height = 0;  // Zero if the pinned rows take too much room to stand still.
    bool is_pair = false;
  } stack;

  // Gives each row its place. Needed after any change to the rows, the marks or the size.
  void restack();
  void scroll_to(double y);
  // Finds what the pointer is at, and returns whether that has changed.
  bool hover();

  // Then nothing can be marked, searched or asked about.
  bool shows_sketch() const { return !panes.empty() && panes[0].scene->is_sketch(); }

  double strip_height() const { return panes.empty() || stack.is_pair ? 0 : 42; }
  double ruler_bottom() const { return strip_height() + kRulerHeight; }
  double header_height() const { return ruler_bottom() + (marks.empty() ? 0 : kMarksHeight); }
  QRectF tracks_area() const {
    return {kGutter, header_height(), std::max(1.0, size.width() - kGutter),
            std::max(0.0, size.height() - header_height())};
  }
  QRectF area_of(Part part) const;
  Part part_of(const Row& row) const;
  // How far the rows of a part are moved up.
  double scroll_of(Part part) const;

  double nanos_per_pixel() const { return span / std::max(1.0, size.width() - kGutter); }
  double x_of(double time) const { return kGutter + (time - begin) / nanos_per_pixel(); }
  double x_of(const Pane& pane, Nanos time) const {
    return x_of(static_cast<double>(time - pane.offset));
  }
  double time_at(double x) const { return begin + (x - kGutter) * nanos_per_pixel(); }
  Nanos time_at(const Pane& pane, double x) const;
  double y_of(const Row& row) const { return header_height() + row.top - scroll_of(part_of(row)); }
  // Where keys zoom and mark: at the pointer, or else in the middle.
  double focus_x() const {
    return pointer && pointer->x() >= kGutter ? pointer->x() : tracks_area().center().x();
  }
  // The strip always spans the extent.
  double strip_x_of(double time) const;
  double strip_time_at(double x) const;
  // Buckets of 2^shift ns are at least `pixels` wide, and less than twice that.
  int bucket_shift(double pixels) const;

  // All the time there is, on the ruler.
  Interval extent() const;
  // Shows as nearly as possible this stretch of time.
  void show_time(double new_begin, double new_span);

  // Positions in `rows`.
  std::span<const std::size_t> visible_rows(Part part) const;
  std::optional<std::size_t> row_at(double y) const;
  std::optional<std::size_t> row_of(Pick pick) const;
  std::optional<std::size_t> row_of(std::size_t pane, TrackId track) const;
  // Where one of a row's shown_events() is drawn. A hidden one is put at the row's edge.
  QRectF rect_in(const Row& row, EventId drawn) const;
  std::optional<QRectF> rect_of(Pick pick) const;
  // The event under a point, or the longest within a few pixels of it.
  std::optional<Hit> hit_at(QPointF point) const;
  std::optional<Pick> pick_at(QPointF point) const;
  std::optional<SampledCall> sampled_call_at(QPointF point) const;
  // The other end of the range, if one end is at `point`.
  std::optional<Nanos> far_end_of_range(QPointF point) const;
  // The main pane's step at a place of the strip.
  const Step* step_at(QPointF point) const;

  // The flags of the marks in view, from the left. Of those on one spot, only the first has one.
  struct Flag {
    std::size_t mark = 0;
    QRectF rect;
  };
  std::vector<Flag> flags() const;
  const PaneMark* mark_at(QPointF point) const;
  Interval on_ruler(const PaneMark& placed) const {
    return panes[placed.pane].on_ruler(placed.mark.time);
  }
};

}  // namespace warpsight
