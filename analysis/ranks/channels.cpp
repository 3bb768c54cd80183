#include "analysis/ranks/channels.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/traits.h"
#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

struct ChannelKey {
  std::string group;      // Empty if the trace names none.
  std::string operation;  // Empty for a send or a receive.
  std::optional<std::pair<std::int64_t, std::int64_t>> from_to;
  bool is_numbered = false;

  auto operator<=>(const ChannelKey&) const = default;
};

// What PyTorch says of a collective: on its kernel, or else on the op and range that launched it.
struct Description {
  CollectiveArgs args;
  std::string_view range;  // Such as nccl:all_to_all.
};

Description describe(const Timeline& timeline, EventId event, ArgsReader<CollectiveArgs>& reader) {
  constexpr int kMostCallers = 4;
  Description found{reader.of(event)};
  if (timeline.kind(event) != Kind::Kernel) return found;
  bool is_described = !found.args.group.empty() || found.args.sequence;
  EventId up = timeline.parent(event);
  for (int i = 0; i < kMostCallers && up != kNoEvent; ++i, up = timeline.parent(up)) {
    if (found.range.empty() && has_trait(timeline.name(up), Trait::NcclRange))
      found.range = timeline.name(up);
    if (!is_described && has_trait(timeline.name(up), Trait::CollectiveRecord)) {
      found.args = reader.of(up);
      is_described = true;
    }
  }
  return found;
}

// NCCL runs sends, receives and all-to-alls in one kernel, and RCCL runs everything in one.
Exchange exchange_in(std::string_view operation, const Description& description) {
  const Exchange named = exchange_of(operation);
  if (description.range.empty()) return named;
  const Exchange ranged = exchange_of(description.range);
  const bool is_to_all = contains(description.range, "all_to_all");
  if (named == Exchange::Unknown)
    return is_to_all || ranged == Exchange::Send || ranged == Exchange::Receive ? ranged : named;
  return contains(operation, "Generic") ? ranged : named;
}

std::pair<ChannelKey, Call> read_call(const Run& run, EventId event,
                                      ArgsReader<CollectiveArgs>& reader) {
  const Timeline& timeline = *run.timeline;
  const Description description = describe(timeline, event, reader);
  const CollectiveArgs& args = description.args;
  ChannelKey key{args.group + args.group_ranks, args.name};
  if (key.operation.empty()) key.operation = timeline.name(event);
  Call call{event, timeline.interval(event), exchange_in(key.operation, description)};
  if (call.exchange == Exchange::AllWait || call.exchange == Exchange::Rooted) {
    // Sends have a Seq too, but each rank counts its own.
    call.sequence = args.sequence.value_or(-1);
    key.is_numbered = call.sequence >= 0;
    if (contains(key.operation, "Generic")) key.operation += description.range;
    return {key, call};
  }
  key.operation.clear();
  if (call.exchange == Exchange::Send && args.destination)
    key.from_to = {*run.rank, *args.destination};
  if (call.exchange == Exchange::Receive && args.source) key.from_to = {*args.source, *run.rank};
  return {key, call};
}

std::vector<EventId> communication_of(const Timeline& timeline, Side side) {
  const BySymbol<bool> wanted = side == Side::Gpu ? collective_symbols(timeline)
                                                  : BySymbol<bool>(timeline, is_host_collective);
  const auto is_wanted = [&](EventId event) { return event != kNoEvent && wanted[event]; };
  std::vector<EventId> events;
  if (!wanted.has(true)) return events;
  for (const Track& track : timeline.tracks) {
    if (side == Side::Gpu ? track.role != TrackRole::Stream : is_on_gpu(track.role)) continue;
    for (const EventId event : track.events) {
      // MPI_Allreduce inside mpi:all_reduce is the same call.
      if (is_wanted(event) && !timeline.has_flag(event, kUntimed | kInstant | kUnclosed) &&
          !is_wanted(timeline.parent(event)))
        events.push_back(event);
    }
  }
  std::ranges::stable_sort(events, {}, [&](EventId event) { return timeline.start(event); });
  return events;
}

}  // namespace

std::vector<Channel> channels_of(const std::vector<RunPtr>& runs, Side side) {
  std::map<ChannelKey, Channel> by_key;
  std::map<std::string, std::set<std::size_t>> runs_of_group;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    ArgsReader<CollectiveArgs> reader(*runs[run]->timeline);
    for (const EventId event : communication_of(*runs[run]->timeline, side)) {
      const auto [key, call] = read_call(*runs[run], event, reader);
      Channel& channel = by_key[key];
      if (channel.members.empty() || channel.members.back().run != run) {
        channel.members.push_back({run});
        if (!key.operation.empty()) runs_of_group[key.group].insert(run);
      }
      channel.members.back().calls.push_back(call);
      channel.exchange = key.operation.empty() ? Exchange::Unknown : call.exchange;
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
