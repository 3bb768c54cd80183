#include "analysis/index/collective_calls.h"

#include <algorithm>
#include <map>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/traits.h"
#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

// What PyTorch says of a collective: on its kernel, or else on the op and range that launched it.
struct Description {
  CollectiveArgs args;
  std::string_view range;  // Such as nccl:all_to_all.
};

Description describe_collective(const Timeline& timeline, EventId event,
                                ArgsReader<CollectiveArgs>& reader) {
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

CollectiveCalls::Operation operation_of(std::string_view name, const Description& description) {
  const CollectiveArgs& args = description.args;
  CollectiveCalls::Operation operation{std::string(name), args.group + args.group_ranks,
                                       args.name.empty() ? std::string(name) : args.name};
  const Exchange exchange = operation.exchange = exchange_in(operation.kind, description);
  if (exchange == Exchange::AllWait || exchange == Exchange::Rooted) {
    // Sends have a Seq too, but each rank counts its own.
    operation.is_numbered = args.sequence >= 0;
    if (contains(operation.kind, "Generic")) operation.kind += description.range;
    return operation;
  }
  operation.kind.clear();
  if (exchange == Exchange::Send) operation.peer = args.destination;
  if (exchange == Exchange::Receive) operation.peer = args.source;
  return operation;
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

CollectiveCalls collective_calls(const Timeline& timeline, Side side) {
  CollectiveCalls all;
  ArgsReader<CollectiveArgs> reader(timeline);
  std::map<CollectiveCalls::Operation, std::uint32_t> places;
  for (const EventId event : communication_of(timeline, side)) {
    const Description description = describe_collective(timeline, event, reader);
    const auto [known, is_new] = places.try_emplace(operation_of(timeline.name(event), description),
                                                    static_cast<std::uint32_t>(places.size()));
    if (is_new) all.operations.push_back(known->first);
    all.calls.push_back({timeline.interval(event), issue_time(timeline, event),
                         known->first.is_numbered ? description.args.sequence.value_or(0) : 0,
                         known->second, event});
  }
  return all;
}

Nanos issue_time(const Timeline& timeline, EventId event) {
  return timeline.kind(event) == Kind::Kernel ? launch_time(timeline, event)
                                              : timeline.start(event);
}

}  // namespace warpsight
