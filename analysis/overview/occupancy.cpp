#include "analysis/overview/occupancy.h"

#include <algorithm>

#include "storage/model/text.h"

namespace warpsight {

Occupancy::Occupancy(const Run& run, ProcessId gpu)
    : timeline_(*run.timeline), by_argument_set_(timeline_.args.set_count(), -1) {
  for (const Device& device : run.devices) {
    if (device.index != timeline_.processes[index_of(gpu)].device) continue;
    const auto count = find_member(json_members(device.properties), "numSms");
    sms_ = static_cast<double>(parse_integer(count.value_or("")).value_or(0));
  }
}

double Occupancy::share_of_sms(EventId kernel) {
  if (sms_ <= 0) return 1;
  double& share = by_argument_set_[index_of(timeline_.args.set_of(timeline_.events.args[kernel]))];
  if (share < 0) share = read_share(kernel);
  return share;
}

double Occupancy::read_share(EventId kernel) const {
  const auto grid = find_member(timeline_.arguments(kernel), "grid");
  if (!grid || !grid->starts_with('[') || json_value_length(*grid) != grid->size()) return 1;
  double blocks = 0;
  for (const JsonMember& side : json_members(*grid)) {
    const std::int64_t length = parse_integer(side.json).value_or(0);
    if (length <= 0) return 1;
    blocks = std::max(blocks, 1.0) * static_cast<double>(length);
  }
  return blocks == 0 ? 1 : std::min(1.0, blocks / sms_);
}

}  // namespace warpsight
