#include "analysis/ranks/matching.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <span>

namespace warpsight {
namespace {

using Members = std::vector<const Channel::Member*>;

// What some calls have in common, if they are one collective.
struct Meeting {
  Interval shared{INT64_MIN, INT64_MAX};
  Nanos last_end = INT64_MIN;
  std::size_t calls = 0;
  std::size_t sends = 0;
  std::size_t receives = 0;

  Meeting with(const MatchedCall& call) const {
    const Exchange exchange = call.call->operation->exchange;
    return {{std::max(shared.begin, call.span.begin), std::min(shared.end, call.span.end)},
            std::max(last_end, call.span.end),
            calls + 1,
            sends + (exchange == Exchange::Send ? 1 : 0),
            receives + (exchange == Exchange::Receive ? 1 : 0)};
  }
};

class Matcher {
 public:
  Matcher(const Channel& channel, Members members, const Clocks& clocks)
      : channel_(channel),
        members_(std::move(members)),
        clocks_(clocks),
        tolerance_(50'000 + 8 * clocks.error) {}

  std::vector<Match> matches() const {
    if (channel_.is_numbered) return by_sequence();
    std::vector<Match> found = by_order();
    if (!found.empty()) return found;
    found = by_time();
    if (!channel_.is_closed && channel_.exchange != Exchange::Unknown) drop_incomplete(found);
    return found;
  }

 private:
  MatchedCall placed(const Channel::Member& member, const Call& call) const {
    const Nanos offset = clocks_.offsets[member.run];
    return {member.run, {call.span.begin + offset, call.span.end + offset}, &call};
  }

  // One number can stand for several kernels, which then match in their order.
  std::vector<Match> by_sequence() const {
    std::map<std::pair<std::int64_t, int>, Match> numbered;
    for (const Channel::Member* member : members_) {
      std::map<std::int64_t, int> seen;
      for (const Call& call : member->calls) {
        const std::int64_t number = call.recorded->sequence;
        numbered[{number, seen[number]++}].push_back(placed(*member, call));
      }
    }
    std::vector<Match> found;
    for (auto& entry : numbered) {
      if (entry.second.size() == members_.size()) found.push_back(std::move(entry.second));
    }
    return found;
  }

  // With no known partner, it takes ends that agree to show that calls belong together.
  bool is_plausible(const Meeting& meeting) const {
    const auto& [shared, last_end, calls, sends, receives] = meeting;
    if (shared.begin > shared.end + kClockJitter) return false;
    if (channel_.is_closed || channel_.exchange != Exchange::Unknown) return true;
    return last_end - shared.end <= tolerance_ && sends < 2 && receives < 2 &&
           (sends + receives == 0 || calls == 2);
  }

  // The n-th call of each member. Empty unless they have as many, and nine in ten are plausible.
  std::vector<Match> by_order() const {
    std::vector<Match> found(members_[0]->calls.size());
    for (const Channel::Member* member : members_) {
      if (member->calls.size() != found.size()) return {};
      for (std::size_t n = 0; n < found.size(); ++n)
        found[n].push_back(placed(*member, member->calls[n]));
    }
    const auto plausible = std::ranges::count_if(found, [this](const Match& match) {
      Meeting meeting;
      for (const MatchedCall& call : match) meeting = meeting.with(call);
      return is_plausible(meeting);
    });
    if (plausible * 10 < std::ssize(found) * 9) found.clear();
    return found;
  }

  // Takes the call that ends first, with the next call of each member that fits it.
  std::vector<Match> by_time() const {
    std::vector<std::span<const Call>> rest;
    rest.reserve(members_.size());
    for (const Channel::Member* member : members_) rest.emplace_back(member->calls);
    const auto end_of = [&](std::size_t member, std::size_t ahead) {
      return ahead < rest[member].size()
                 ? rest[member][ahead].span.end + clocks_.offsets[members_[member]->run]
                 : INT64_MAX;
    };
    std::vector<std::size_t> order(members_.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<Match> found;
    while (true) {
      std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(end_of(i, 0), i); });
      const std::size_t lead = order[0];
      if (rest[lead].empty()) return found;
      Match match;
      Meeting meeting;
      std::vector<std::size_t> taken;
      for (const std::size_t i : order) {
        if (rest[i].empty()) break;
        const Nanos apart = end_of(i, 0) - end_of(lead, 0);
        if (!channel_.is_closed && apart > tolerance_) break;
        // It belongs with the lead's next call, if that ends nearer.
        if (rest[lead].size() > 1 && std::abs(end_of(lead, 1) - end_of(i, 0)) < apart) break;
        const MatchedCall call = placed(*members_[i], rest[i][0]);
        if (i != lead && !is_plausible(meeting.with(call))) continue;
        meeting = meeting.with(call);
        match.push_back(call);
        taken.push_back(i);
      }
      if (match.size() < (channel_.is_closed ? members_.size() : 2)) {
        // Where most of a group meet, the call that they lack is lost, and none of them is stray.
        if (match.size() * 2 <= members_.size()) taken = {lead};
      } else {
        std::ranges::sort(match, {}, &MatchedCall::run);
        found.push_back(std::move(match));
      }
      for (const std::size_t i : taken) rest[i] = rest[i].subspan(1);
    }
  }

  // Where a recording begins late or loses a kernel, the rest of a group still meet. They may be
  // waiting for the rank that is missing.
  static void drop_incomplete(std::vector<Match>& found) {
    const auto runs_of = [](const Match& match) {
      std::vector<std::size_t> runs;
      for (const MatchedCall& call : match) runs.push_back(call.run);
      return runs;
    };
    std::map<std::vector<std::size_t>, std::size_t> meetings;
    for (const Match& match : found) ++meetings[runs_of(match)];
    std::map<std::vector<std::size_t>, bool> is_part;
    for (const auto& group : meetings) {
      is_part[group.first] = std::ranges::any_of(meetings, [&](const auto& other) {
        return other.second >= group.second && other.first.size() > group.first.size() &&
               std::ranges::includes(other.first, group.first);
      });
    }
    std::erase_if(found, [&](const Match& match) { return is_part[runs_of(match)]; });
  }

  const Channel& channel_;
  Members members_;
  const Clocks& clocks_;
  Nanos tolerance_;  // Between ends that count as the same moment.
};

}  // namespace

std::vector<Match> match_calls(const Channel& channel, const Clocks& clocks) {
  std::map<std::size_t, Members> islands;
  for (const Channel::Member& member : channel.members)
    islands[clocks.islands[member.run]].push_back(&member);
  std::vector<Match> matches;
  if (channel.is_closed && islands.size() > 1) return matches;
  for (auto& [island, members] : islands) {
    if (members.size() < 2) continue;
    std::ranges::move(Matcher(channel, std::move(members), clocks).matches(),
                      std::back_inserter(matches));
  }
  return matches;
}

}  // namespace warpsight
