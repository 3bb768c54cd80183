#include <algorithm>
#include <cmath>

#include "views/qt_text.h"
#include "views/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

constexpr double kNarrowestLabelled = 30;
constexpr int kDimmedAlpha = 70;

// Where room is short, a prefix that many events share gives way to the part that differs.
QString label_for(std::string_view name, double width) {
  QString label = one_line(name.substr(0, static_cast<std::size_t>(width)));
  for (const std::string_view prefix : {"autograd: ", "aten::", "torch::autograd::"}) {
    if (name.starts_with(prefix) && text_width(label, TextStyle::Small) > width)
      return label_for(name.substr(prefix.size()), width);
  }
  return label;
}

// Draws one lane. An event of two buckets or more is drawn by itself. Shorter ones share a bucket
// of one to two pixels, which takes the colour of its longest event and is paler the emptier it is.
// A bucket is a power of two of nanoseconds, so the picture holds still while it is panned.
class LaneLayout {
 public:
  LaneLayout(const TimelineState& state, const Pane& pane, double top, DisplayList::Layer& layer)
      : state_(state),
        pane_(pane),
        scene_(*pane.scene),
        timeline_(scene_.timeline()),
        top_(top),
        layer_(layer),
        bucket_(static_cast<Nanos>(
            std::exp2(std::ceil(std::log2(std::max(1.0, state.nanos_per_pixel())))))) {}

  void draw(Lanes::Stretch lane) {
    const Lanes& lanes = scene_.lanes();
    const Nanos from = state_.time_at(pane_, TimelineState::kGutter);
    const Lanes::Stretch visible = lanes.touching(
        lane, {from / bucket_ * bucket_, state_.time_at(pane_, state_.size.width()) + bucket_});
    for (std::size_t position = visible.first; position < visible.last;) {
      const EventId event = lanes.at(position);
      const Nanos bucket_end = end_of_bucket(event);
      std::size_t next = is_wide(event)
                             ? position + 1
                             : lanes.first_from({position + 1, visible.last}, bucket_end);
      if (next > position + 1 && is_wide(lanes.at(next - 1))) --next;
      if (next == position + 1) {
        draw_event(event,
                   !state_.dims_others || std::ranges::binary_search(pane_.highlighted, position));
      } else {
        draw_bucket({bucket_end - bucket_, bucket_end}, lanes.digest({position, next}));
      }
      position = next;
    }
    if (state_.dims_others) draw_small_highlights(visible);
  }

 private:
  bool is_wide(EventId event) const { return timeline_.duration(event) >= 2 * bucket_; }
  Nanos end_of_bucket(EventId event) const {
    return (timeline_.start(event) / bucket_ + 1) * bucket_;
  }

  QRectF rect_of(Interval time) const {
    const auto snapped = [this](Nanos at) {
      const double x =
          std::clamp(state_.x_of(pane_, at), TimelineState::kGutter - 8, state_.size.width() + 8);
      return std::round(x * state_.pixel_ratio) / state_.pixel_ratio;
    };
    const double left = snapped(time.begin);
    return {left, top_, std::max(1.0, snapped(time.end) - left), Row::kLaneHeight - 1};
  }

  void draw_event(EventId event, bool is_bright) {
    QRectF rect = rect_of(timeline_.interval(event));
    const bool is_roomy = rect.width() >= 6;
    if (is_roomy) rect.setWidth(rect.width() - 1);  // A gap tells it from the next.
    const QRgb colour = scene_.colour(event);
    layer_.boxes.push_back(
        {rect, is_bright ? colour : with_alpha(colour, kDimmedAlpha), is_roomy ? 2.0 : 0.0});
    rect.setLeft(std::max(rect.left(), TimelineState::kGutter));
    if (rect.width() < kNarrowestLabelled) return;
    layer_.write(rect.adjusted(4, 0, -2, 0), label_for(scene_.label(event), rect.width() - 6),
                 is_bright ? text_colour_on(colour) : theme().quiet, TextStyle::Small);
  }

  void draw_bucket(Interval time, Lanes::Digest digest) {
    const double busy =
        std::min(1.0, static_cast<double>(digest.busy) / static_cast<double>(bucket_));
    const int alpha =
        state_.dims_others ? kDimmedAlpha : 135 + 30 * static_cast<int>(std::round(busy * 4));
    const DisplayList::Box box{rect_of(time), with_alpha(scene_.colour(digest.longest), alpha)};
    DisplayList::Box* last = layer_.boxes.empty() ? nullptr : &layer_.boxes.back();
    if (last != nullptr && last->colour == box.colour && last->radius == 0 &&
        last->rect.top() == top_ && last->rect.right() >= box.rect.left()) {
      last->rect.setRight(box.rect.right());
    } else {
      layer_.boxes.push_back(box);
    }
  }

  // A highlighted event must show even where longer ones share its bucket.
  void draw_small_highlights(Lanes::Stretch visible) {
    const std::vector<std::size_t>& positions = pane_.highlighted;
    for (auto at = std::ranges::lower_bound(positions, visible.first);
         at != positions.end() && *at < visible.last;) {
      const EventId event = scene_.lanes().at(*at);
      if (!is_wide(event)) draw_event(event, true);
      at = std::lower_bound(
          at + 1, positions.end(),
          scene_.lanes().first_from({*at + 1, visible.last}, end_of_bucket(event)));
    }
  }

  const TimelineState& state_;
  const Pane& pane_;
  const Scene& scene_;
  const Timeline& timeline_;
  double top_;
  DisplayList::Layer& layer_;
  Nanos bucket_;
};

}  // namespace

void lay_out_events(const TimelineState& state, const Row& row, DisplayList::Layer& layer) {
  const Pane& pane = state.panes[row.pane];
  const double first_top = state.y_of(row) + Row::kPadding;
  auto depth =
      static_cast<std::size_t>(std::max(0.0, state.header_height() - first_top) / Row::kLaneHeight);
  for (; depth < row.shown_lanes(); ++depth) {
    const double top = first_top + static_cast<double>(depth) * Row::kLaneHeight;
    if (top > state.size.height()) break;
    LaneLayout(state, pane, top, layer).draw(pane.scene->lanes().lane(row.track(), depth));
  }
}

}  // namespace warpsight
