#include "analysis/ranks/channels.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

namespace warpsight {
namespace {

struct ChannelKey {
  std::string_view group;      // Empty if the trace names none.
  std::string_view operation;  // Empty for a send or a receive.
  std::optional<std::pair<std::int64_t, std::int64_t>> from_to;
  bool is_numbered = false;

  auto operator<=>(const ChannelKey&) const = default;
};

ChannelKey key_of(const CollectiveCalls::Operation& operation, std::int64_t rank) {
  ChannelKey key{operation.group, operation.kind, {}, operation.is_numbered};
  if (operation.peer) {
    key.from_to = operation.exchange == Exchange::Send ? std::pair(rank, *operation.peer)
                                                       : std::pair(*operation.peer, rank);
  }
  return key;
}

}  // namespace

std::vector<Channel> channels_of(const std::vector<RankCalls>& ranks) {
  std::map<ChannelKey, Channel> by_key;
  std::map<std::string_view, std::set<std::size_t>> runs_of_group;
  for (std::size_t run = 0; run < ranks.size(); ++run) {
    for (const CollectiveCalls::Call& call : ranks[run].calls->calls) {
      const CollectiveCalls::Operation& operation = ranks[run].calls->operations[call.operation];
      const ChannelKey key = key_of(operation, ranks[run].rank);
      Channel& channel = by_key[key];
      if (channel.members.empty() || channel.members.back().run != run) {
        channel.members.push_back({run});
        if (!key.operation.empty()) runs_of_group[key.group].insert(run);
      }
      channel.members.back().calls.push_back({call.span, &call, &operation});
      channel.exchange = key.operation.empty() ? Exchange::Unknown : operation.exchange;
    }
  }
  std::vector<Channel> channels;
  for (auto& [key, channel] : by_key) {
    const bool has_group = !key.group.empty() && !key.operation.empty();
    channel.is_numbered = key.is_numbered;
    channel.is_closed = has_group || key.is_numbered || key.from_to;
    channel.is_point_to_point = key.from_to.has_value();
    // A member whose recording lacks the operation may be the one that the others waited for.
    for (const std::size_t run : has_group ? runs_of_group[key.group] : std::set<std::size_t>()) {
      const auto place = std::ranges::lower_bound(channel.members, run, {}, &Channel::Member::run);
      if (place == channel.members.end() || place->run != run) channel.members.insert(place, {run});
    }
    channels.push_back(std::move(channel));
  }
  return channels;
}

}  // namespace warpsight
