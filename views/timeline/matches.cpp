#include "views/timeline/matches.h"

#include <algorithm>

#include "base/progress.h"

namespace warpsight {
namespace {

std::vector<bool> matching_symbols(const Scene& scene, const NameFilter& filter,
                                   const std::stop_token& stop) {
  const Timeline& timeline = scene.timeline();
  std::vector<bool> matching;
  for (const Symbol& symbol : timeline.symbols) {
    throw_if_stopped(stop);
    const std::string_view name = timeline.strings[symbol.name];
    const std::string_view label = scene.label(id_at<SymbolId>(matching.size()));
    matching.push_back(filter.accepts(name) || (label != name && filter.accepts(label)));
  }
  return matching;
}

auto order_of(const TimelineState& state, Pick pick) {
  const Pane& pane = state.panes[pick.pane];
  return std::tuple(pane.scene->timeline().start(pick.event) - pane.offset, pick.pane, pick.event);
}

}  // namespace

Matches::Matches(const std::vector<ScenePtr>& scenes,
                 const std::vector<std::vector<TrackId>>& tracks, const NameFilter& filter,
                 const std::stop_token& stop)
    : panes_(scenes.size()) {
  for (std::size_t pane = 0; pane < scenes.size(); ++pane) {
    const Timeline& timeline = scenes[pane]->timeline();
    const Lanes& lanes = scenes[pane]->lanes();
    const std::vector<bool> matching = matching_symbols(*scenes[pane], filter, stop);
    if (std::ranges::find(matching, true) == matching.end()) continue;
    const double spots_per_nano = kSpots / static_cast<double>(timeline.wall + 1);
    InPane& found = panes_[pane];
    found.by_event.resize(timeline.size());
    for (const TrackId track : tracks[pane]) {
      for (std::size_t depth = 0; depth < lanes.lane_count(track); ++depth) {
        throw_if_stopped(stop);
        const std::size_t before = found.positions.size();
        const Lanes::Lane lane = lanes.lane(track, depth);
        for (Lanes::Position position = lane.first; position < lane.last; ++position) {
          const EventId event = lanes.at(position);
          if (!matching[index_of(timeline.events.symbol[event])]) continue;
          found.positions.push_back(position);
          found.by_event[index_of(event)] = true;
          found.spots[static_cast<std::size_t>(std::clamp(
              static_cast<double>(timeline.start(event)) * spots_per_nano, 0.0, kSpots - 1.0))] =
              true;
        }
        if (found.positions.size() > before) found.lane_ends.push_back(found.positions.size());
      }
    }
    size_ += found.positions.size();
  }
}

Matches::Around Matches::around(const TimelineState& state, Order place) const {
  Around result;
  for (std::size_t pane = 0; pane < panes_.size(); ++pane) {
    const Lanes& lanes = state.panes[pane].scene->lanes();
    const auto order = [&](Lanes::Position at) { return order_of(state, {pane, lanes.at(at)}); };
    const Lanes::Position* first = panes_[pane].positions.data();
    for (const std::size_t lane_end : panes_[pane].lane_ends) {
      const Lanes::Position* last = panes_[pane].positions.data() + lane_end;
      const Lanes::Position* at = std::ranges::lower_bound(first, last, place, {}, order);
      result.count_before += static_cast<std::size_t>(at - first);
      if (at != first && (!result.before || order(at[-1]) > *result.before))
        result.before = order(at[-1]);
      if (at != last && order(*at) == place) {
        result.is_match = true;
        ++at;
      }
      if (at != last && (!result.after || order(*at) < *result.after)) result.after = order(*at);
      first = last;
    }
  }
  return result;
}

std::optional<Pick> Matches::next(const TimelineState& state, int direction) const {
  const auto from = [&](Order place) {
    const Around near = around(state, place);
    return direction < 0 ? near.before : near.after;
  };
  const auto after_time = [](Nanos time) { return Order(time, SIZE_MAX, kNoEvent); };
  std::optional<Order> found =
      from(state.selected ? order_of(state, *state.selected)
                          : after_time(static_cast<Nanos>(state.begin) - 1));
  if (!found) found = from(after_time(direction < 0 ? INT64_MAX : INT64_MIN));
  if (!found) return std::nullopt;
  return Pick{std::get<1>(*found), std::get<2>(*found)};
}

std::optional<std::size_t> Matches::number_of_selected(const TimelineState& state) const {
  if (!state.selected) return std::nullopt;
  const Around near = around(state, order_of(state, *state.selected));
  return near.is_match ? std::optional(near.count_before + 1) : std::nullopt;
}

}  // namespace warpsight
