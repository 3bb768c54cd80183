#include <algorithm>

#include "views/common/theme.h"
#include "views/timeline/layout.h"
#include "views/timeline/matches.h"

namespace warpsight {
namespace {

constexpr double kNarrowestLabelled = 30;
constexpr int kDimmedAlpha = 70;

// Draws the lanes of a row. An event of two buckets or more is drawn by itself. Shorter ones share
// a bucket of one to two pixels, which takes the colour of its longest event and is paler the
// emptier it is. A bucket is a power of two of nanoseconds, so the picture holds still while it is
// panned.
class LaneLayout {
 public:
  LaneLayout(const TimelineState& state, const Row& row, DisplayList::Layer& layer)
      : state_(state),
        row_(row),
        pane_(state.panes[row.pane]),
        scene_(*pane_.scene),
        events_(row.shown_events()),
        layer_(layer),
        shift_(state.bucket_shift(1)),
        pixels_per_nano_(1 / state.nanos_per_pixel()) {
    // A chosen row of a table goes before a search.
    const bool shows_matches = !state.dims_others && state.matches && state.matches->size() > 0;
    dims_ = state.dims_others || shows_matches;
    const Highlights& all = shows_matches ? state.matches->highlights(row.pane) : pane_.highlighted;
    highlights_ = all.positions;
    is_highlighted_ = &all.by_event;
  }

  void draw(std::size_t depth, double top, double height) {
    top_ = top;
    height_ = height;
    const Lanes::Lane lane = events_.lanes.lane(row_.track(), depth);
    const Nanos from = state_.time_at(pane_, TimelineState::kGutter) >> shift_;
    const Nanos to = (state_.time_at(pane_, state_.size.width()) >> shift_) + 1;
    events_.lanes.summarise(lane, events_.lanes.touching(lane, {from << shift_, to << shift_}),
                            shift_, pieces_);
    choose_shown_events();
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      const Lanes::Digest& piece = pieces_[i];
      const ShownEvent& shown = shown_[i];
      if (piece.size() == 1) {
        draw_event(shown, {piece.start, piece.start + piece.busy});
      } else {
        draw_bucket(piece, shown);
      }
    }
  }

 private:
  // The event that stands for a piece.
  struct ShownEvent {
    EventId event = kNoEvent;
    SymbolId symbol{};
    bool is_highlighted = false;
    const SpanLook* look = nullptr;
  };

  // In a large run each of these reads misses the cache. Short loops let many wait at once.
  void choose_shown_events() {
    shown_.resize(pieces_.size());
    for (std::size_t i = 0; i < pieces_.size(); ++i)
      shown_[i] = {events_.source_of(pieces_[i].longest)};
    if (dims_ && !is_highlighted_->empty()) {
      for (ShownEvent& shown : shown_)
        shown.is_highlighted = (*is_highlighted_)[index_of(shown.event)];
      // A highlighted event must show even where longer ones share its bucket.
      for (std::size_t i = 0; i < pieces_.size() && events_.stand_for.empty(); ++i) {
        if (shown_[i].is_highlighted || pieces_[i].size() == 1) continue;
        if (const std::optional<EventId> shorter = highlight_in(pieces_[i]))
          shown_[i] = {.event = *shorter, .is_highlighted = true};
      }
    }
    for (ShownEvent& shown : shown_) shown.symbol = scene_.timeline().events.symbol[shown.event];
    for (std::size_t i = 0; i < pieces_.size() && events_.look_of; ++i)
      shown_[i].look = &events_.look_of(pieces_[i].longest);
  }

  QRgb colour_of(const ShownEvent& shown) const {
    return shown.look != nullptr ? shown.look->colour : scene_.colour(shown.symbol);
  }

  std::optional<EventId> highlight_in(const Lanes::Digest& piece) {
    // Pieces come in order, so the next is near: it is found by doubling the step.
    std::size_t step = 1;
    for (; step < highlights_.size() && highlights_[step] < piece.first; step *= 2)
      highlights_ = highlights_.subspan(step);
    const auto near = highlights_.first(std::min(step, highlights_.size()));
    highlights_ = highlights_.subspan(
        static_cast<std::size_t>(std::ranges::lower_bound(near, piece.first) - near.begin()));
    if (highlights_.empty() || highlights_[0] >= piece.last) return std::nullopt;
    return events_.lanes.at(highlights_[0]);
  }

  int alpha_of(const Lanes::Digest& bucket) const {
    if (scene_.grain() > 0) return 255;  // How full it is cannot be told.
    const Nanos quarters = std::min<Nanos>(4, ((bucket.busy << 3 >> shift_) + 1) / 2);
    return 135 + 30 * static_cast<int>(quarters);
  }

  QRectF rect_of(Interval time) const {
    const auto snapped = [this](Nanos at) {
      const double x = (static_cast<double>(at - pane_.offset) - state_.begin) * pixels_per_nano_;
      return qRound(std::clamp(x + TimelineState::kGutter, TimelineState::kGutter - 8,
                               state_.size.width() + 8) *
                    state_.pixel_ratio) /
             state_.pixel_ratio;
    };
    const double left = snapped(time.begin);
    return {left, top_, std::max(1.0, snapped(time.end) - left), height_};
  }

  void draw_event(const ShownEvent& shown, Interval time) {
    const bool is_bright = shown.is_highlighted || !dims_;
    const bool is_stretched = time.length() < scene_.grain();
    QRectF rect = rect_of(is_stretched ? Interval{time.begin, time.begin + scene_.grain()} : time);
    const QRgb own = colour_of(shown);
    const QRgb colour = is_bright ? own : with_alpha(own, kDimmedAlpha);
    if (is_stretched || rect.width() < 6 || height_ < 6) return layer_.join({rect, colour});
    rect.setWidth(rect.width() - 1);  // A gap tells it from the next.
    layer_.boxes.push_back({rect, colour, 2});
    rect.setLeft(std::max(rect.left(), TimelineState::kGutter));
    if (rect.width() < kNarrowestLabelled) return;
    layer_.write_utf8(rect.adjusted(4, 0, -2, 0),
                      shown.look != nullptr ? shown.look->label : scene_.label(shown.symbol),
                      is_bright ? text_colour_on(own) : theme().quiet, TextStyle::Small);
  }

  void draw_bucket(const Lanes::Digest& piece, const ShownEvent& shown) {
    const int alpha = shown.is_highlighted ? 255 : dims_ ? kDimmedAlpha : alpha_of(piece);
    const Nanos bucket = piece.start >> shift_;
    layer_.join({rect_of({bucket << shift_, ((bucket + 1) << shift_) + scene_.grain()}),
                 with_alpha(colour_of(shown), alpha)});
  }

  const TimelineState& state_;
  const Row& row_;
  const Pane& pane_;
  const Scene& scene_;
  const RowEvents& events_;
  DisplayList::Layer& layer_;
  int shift_;
  double pixels_per_nano_;
  bool dims_ = false;
  std::span<const Lanes::Position> highlights_;  // Those not yet passed.
  const std::vector<bool>* is_highlighted_;
  std::vector<Lanes::Digest> pieces_;
  std::vector<ShownEvent> shown_;  // Of each piece.
  double top_ = 0;
  double height_ = 0;
};

}  // namespace

void TrackKind::draw(const TimelineState& state, const Row& row, DisplayList::Layer& layer) const {
  LaneLayout lanes(state, row, layer);
  const double first_top = state.y_of(row) + Row::kPadding;
  auto depth =
      static_cast<std::size_t>(std::max(0.0, layer.clip.top() - first_top) / Row::kLaneHeight);
  // The first hidden lane shows as a thin line, so that a closed track hides no busy stretch.
  const std::size_t shown = row.shown_lanes();
  for (const std::size_t end = std::min(row.lanes(), shown + 1); depth < end; ++depth) {
    const double top = first_top + static_cast<double>(depth) * Row::kLaneHeight;
    if (top > layer.clip.bottom()) break;
    lanes.draw(depth, top, depth < shown ? Row::kLaneHeight - 1 : Row::kPadding - 1);
  }
}

}  // namespace warpsight
