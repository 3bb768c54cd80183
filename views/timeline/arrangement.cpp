#include "views/timeline/arrangement.h"

#include <algorithm>
#include <span>

#include "base/progress.h"

namespace warpsight {

void toggle_pin(std::vector<Row>& rows, std::size_t index) {
  if (rows[index].is_group()) return;
  rows[index].pin =
      rows[index].pin > 0 ? 0 : std::ranges::max_element(rows, {}, &Row::pin)->pin + 1;
}

void set_all_open(std::vector<Row>& rows, bool is_open) {
  for (Row& row : rows) {
    if (!row.can_toggle || (row.is_group() && !is_open)) continue;
    row.set_open(is_open);
    if (!is_open) row.lanes_when_closed = 1;
  }
}

double squeeze_host_rows(std::vector<Row>& rows, double room) {
  constexpr std::size_t kFewestLanes = 2;
  const auto busy = std::ranges::find(rows, Row::Type::Busy, &Row::type);
  const auto stream = std::ranges::find(busy, rows.end(), Row::Type::Track, &Row::type);
  // Past a few dozen rows there is no hope, and no need to look.
  if (stream == rows.end() || stream - rows.begin() > 40) return 0;
  const std::span above(rows.begin(), stream);
  double excess = stream->top + Row::kLaneHeight + 2 * Row::kPadding - room;
  for (Row& row : above) {
    excess += static_cast<double>(row.wanted_lanes() - row.shown_lanes()) * Row::kLaneHeight;
    row.lanes_that_fit = SIZE_MAX;
  }
  double taken = 0;
  while (taken < excess) {
    Row& tallest = *std::ranges::max_element(above.rbegin(), above.rend(), {}, &Row::shown_lanes);
    if (tallest.shown_lanes() <= kFewestLanes) break;
    tallest.lanes_that_fit = tallest.shown_lanes() - 1;
    taken += Row::kLaneHeight;
  }
  return taken;
}

std::vector<bool> rows_kept_by(const std::vector<Row>& rows, const NameFilter& filter,
                               const std::stop_token& stop) {
  std::vector<bool> kept(rows.size());
  std::string group_name;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    throw_if_stopped(stop);
    const Row& row = rows[i];
    if (row.is_group()) {
      group_name = row.name.toStdString() + ' ';
      continue;
    }
    const std::string name =
        (row.note.isEmpty() ? row.name : row.name + ' ' + row.note).toStdString();
    if (filter.accepts(name) || filter.accepts(group_name + name)) kept[i] = kept[row.group] = true;
  }
  return kept;
}

void keep_rows(std::vector<Row>& rows, const std::vector<bool>& kept) {
  const bool hides_some = std::ranges::find(kept, false) != kept.end();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].is_filtered_out = !kept[i];
    // What was looked for must not stay hidden in a closed group.
    rows[i].is_open |= hides_some && kept[i] && rows[i].is_group();
  }
}

std::vector<std::size_t> peers_of(const std::vector<Row>& rows, std::size_t index) {
  const Row& row = rows[index];
  std::vector<std::size_t> peers;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& other = rows[i];
    if (other.height > 0 && other.is_group() == row.is_group() &&
        (other.pin > 0) == (row.pin > 0) &&
        (row.is_group() || row.pin > 0 || other.group == row.group))
      peers.push_back(i);
  }
  if (row.pin > 0) std::ranges::sort(peers, {}, [&](std::size_t i) { return rows[i].pin; });
  return peers;
}

std::size_t end_of_block(const std::vector<Row>& rows, std::size_t index) {
  std::size_t end = index + 1;
  while (rows[index].is_group() && end < rows.size() && !rows[end].is_group()) ++end;
  return end;
}

void move_row(std::vector<Row>& rows, std::size_t index, std::size_t peer) {
  if (const int from = rows[index].pin, to = rows[peer].pin; from > 0) {
    for (Row& row : rows) {
      if (row.pin >= std::min(from, to) && row.pin <= std::max(from, to))
        row.pin += from < to ? -1 : 1;
    }
    rows[index].pin = to;
    return;
  }
  const auto at = [&](std::size_t i) { return rows.begin() + static_cast<std::ptrdiff_t>(i); };
  const auto end = at(end_of_block(rows, index));
  if (peer < index) std::rotate(at(peer), at(index), end);
  if (peer > index) std::rotate(at(index), end, at(end_of_block(rows, peer)));
}

}  // namespace warpsight
