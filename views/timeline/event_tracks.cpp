#include <algorithm>
#include <tuple>

#include "analysis/index/track_names.h"
#include "analysis/names/library_frames.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {
namespace {

std::size_t lanes_at_first(TrackRole role) {
  if (role == TrackRole::Stream) return 32;  // Kernels that overlap all show.
  if (role == TrackRole::Host) return 6;
  return role == TrackRole::Async ? 3 : 1;
}

// The run's own tracks: the ops and Python frames of threads, and the work of streams.
class EventTracks : public TrackKind {
 public:
  EventTracks(const Scene& scene, const std::stop_token& stop) {
    const Timeline& timeline = scene.timeline();
    if (std::ranges::count(timeline.tracks, TrackRole::Python, &Track::role) > 0) {
      fold_library_frames(timeline);
      folded_.emplace(RowEvents{user_spans_, Lanes(user_spans_, stop), user_frames_});
    }
    const RowEvents& events = scene.events();
    const auto first_host = std::ranges::find(timeline.tracks, TrackRole::Host, &Track::role);
    for (const TrackId id : IdRange<TrackId>{0, timeline.tracks.size()}) {
      const Track& track = timeline.track(id);
      if (track.role == TrackRole::Profiler || events.lanes.lane_count(id) == 0) continue;
      // Records with no process, and Python threads that PyTorch files under a GPU, go with the
      // host.
      const bool is_stray = track.role == TrackRole::Overhead ||
                            (track.role == TrackRole::Python && timeline.process(track).device);
      const Track& home = is_stray && first_host != timeline.tracks.end() ? *first_host : track;
      const std::size_t kept = folded_ ? user_spans_.track(id).events.size() : 0;
      const bool folds = kept > 0 && kept < track.events.size();
      const Caption caption = track_caption(timeline, track);
      rows.push_back({.kind = this,
                      .subject = index_of(id),
                      .name = one_line(caption.name),
                      .note = one_line(caption.note),
                      .process = timeline.thread(home).process,
                      .on_gpu = is_on_gpu(track.role),
                      .events = &events,
                      .folded_events = folds ? &*folded_ : nullptr,
                      .is_track = true,
                      .is_folded = folds});
      rows.back().start_with_lanes(lanes_at_first(track.role));
    }
    std::ranges::sort(rows, {}, [&](const Row& row) {
      const Track& track = timeline.track(row.track());
      const Thread& thread = timeline.thread(track);
      const bool is_main = thread.key == timeline.process(track).key && !row.on_gpu;
      return std::tuple(thread.process != row.process, !is_main, thread.key.starts_with('-'),
                        thread.sort_index, thread.key.size(), std::string_view(thread.key),
                        track.role);
    });
  }

  // Waits are a strip along the bottom of each collective, so that its name stays readable.
  void draw(const TimelineState& state, const Row& row, DisplayList::Layer& layer) const override {
    TrackKind::draw(state, row, layer);
    const Pane& pane = state.panes[row.pane];
    const Track& track = pane.scene->timeline().track(row.track());
    if (pane.waits.empty()) return;
    const auto first_from = [&](auto from, double x) {
      return std::partition_point(
          from, pane.waits.end(),
          [time = state.time_at(pane, x)](const Wait& wait) { return wait.span.begin < time; });
    };
    auto wait = first_from(pane.waits.begin(), TimelineState::kGutter);
    if (wait != pane.waits.begin()) --wait;
    for (const auto end = first_from(wait, state.size.width()); wait < end;) {
      // Of those that begin in one pixel, only the last can be long enough to see.
      const auto next = first_from(wait + 1, state.x_of(pane, wait->span.begin) + 1);
      const Wait& last = *(next - 1);
      wait = next;
      const double left = std::max(0.0, state.x_of(pane, last.span.begin));
      const double right = std::min(state.size.width(), state.x_of(pane, last.span.end));
      if (right - left < 0.5 || !track.events.contains(last.kernel)) continue;
      layer.boxes.push_back(
          {{left, state.y_of(row) + row.height - Row::kPadding - 4, std::max(1.0, right - left), 5},
           kWaitingColour});
    }
  }

  std::size_t memory_bytes() const override { return folded_ ? folded_->memory_bytes() : 0; }

 private:
  // Copies the times of the user's own frames, on tracks with the same numbers as the run's.
  void fold_library_frames(const Timeline& timeline) {
    std::vector<bool> is_users;
    is_users.reserve(timeline.symbols.size());
    for (const Symbol& symbol : timeline.symbols) {
      is_users.push_back(symbol.kind == Kind::Python &&
                         library_of(parse_frame(timeline.strings[symbol.name])).empty());
    }
    for (Track track : timeline.tracks) {
      const std::size_t first = user_frames_.size();
      for (const EventId frame :
           track.role == TrackRole::Python ? track.events : IdRange<EventId>()) {
        if (!is_users[index_of(timeline.events.symbol[frame])] ||
            timeline.has_flag(frame, kUntimed))
          continue;
        user_frames_.push_back(frame);
        add_span(user_spans_, timeline.interval(frame));
      }
      track.events = {first, user_frames_.size()};
      user_spans_.tracks.push_back(track);
    }
  }

  Timeline user_spans_;
  std::vector<EventId> user_frames_;
  std::optional<RowEvents> folded_;
};

}  // namespace

std::unique_ptr<TrackKind> event_tracks(const Scene& scene, const std::stop_token& stop) {
  return std::make_unique<EventTracks>(scene, stop);
}

}  // namespace warpsight
