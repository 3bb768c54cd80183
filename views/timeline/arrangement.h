#pragma once

#include <stop_token>
#include <vector>

#include "base/name_filter.h"
#include "views/timeline/row.h"

// What the user can do to the rows of a timeline. The rows must be stacked before, and again after.
namespace warpsight {

void toggle_pin(std::vector<Row>& rows, std::size_t index);
// Opens every group and track, or closes every track to one lane.
void set_all_open(std::vector<Row>& rows, bool is_open);
// In a low window, takes lanes from the rows above the first GPU's streams until the first of these
// shows, since kernels are what most users come for. Returns the height that it took.
double squeeze_host_rows(std::vector<Row>& rows, double room);
// The rows in whose group's name, own name and note the filter finds something, and their groups.
std::vector<bool> rows_kept_by(const std::vector<Row>& rows, const NameFilter& filter,
                               const std::stop_token& stop);
void keep_rows(std::vector<Row>& rows, const std::vector<bool>& kept);

// A row moves among its peers: a group among the groups, a pinned row among the pinned, and any
// other within its group. These are in the order in which they show.
std::vector<std::size_t> peers_of(const std::vector<Row>& rows, std::size_t index);
// Puts a row, or a group with its members, in the place of one of its peers.
void move_row(std::vector<Row>& rows, std::size_t index, std::size_t peer);
// One past the last member of a group, or one past any other row.
std::size_t end_of_block(const std::vector<Row>& rows, std::size_t index);

}  // namespace warpsight
