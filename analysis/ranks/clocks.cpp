#include "analysis/ranks/clocks.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "analysis/run/digest.h"
#include "base/parallel.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// One or two calls fit any offset, so then the source's clocks must agree by themselves.
constexpr std::size_t kEnoughCalls = 3;
constexpr Nanos kUsualSkew = 50'000'000;

struct Fit {
  Nanos offset = 0;  // From the second rank's clock to the first's.
  Nanos error = 0;
  std::size_t calls = 0;  // How many bear it out.
};

// The offset that the source's own clocks give.
Nanos source_offset(const Run& first, const Run& second) {
  constexpr Nanos kFar = Nanos{1} << 56;
  return std::clamp(origin_of(second) - origin_of(first), -kFar, kFar);
}

// The median of some differences of ends, and how near to it two thirds of them lie.
Fit fit_of(std::vector<Nanos> differences) {
  const Nanos offset = median_of(differences);
  for (Nanos& difference : differences) difference = std::abs(difference - offset);
  const auto bound = differences.begin() + std::ssize(differences) * 2 / 3;
  std::ranges::nth_element(differences, bound);
  return {offset, *bound, differences.size()};
}

bool happen_together(Interval first, Interval second, Nanos offset) {
  return std::max(first.begin, second.begin + offset) <=
         std::min(first.end, second.end + offset) + kClockJitter;
}

std::optional<Fit> fit_by_sequence(const std::vector<Call>& first, const std::vector<Call>& second,
                                   bool all_wait) {
  std::map<std::int64_t, Interval> spans;
  for (const Call& call : first) spans.emplace(call.recorded->sequence, call.span);
  std::vector<std::pair<Interval, Interval>> pairs;
  std::vector<Nanos> differences;
  for (const Call& call : second) {
    const auto other = spans.extract(call.recorded->sequence);
    if (!other) continue;
    pairs.emplace_back(other.mapped(), call.span);
    differences.push_back(other.mapped().end - call.span.end);
  }
  if (pairs.empty()) return std::nullopt;
  const Fit fit = fit_of(std::move(differences));
  const auto together = std::ranges::count_if(pairs, [&](const auto& pair) {
    return happen_together(pair.first, pair.second, fit.offset);
  });
  return !all_wait || together * 3 >= std::ssize(pairs) * 2 ? std::optional(fit) : std::nullopt;
}

// Without numbers, the recordings may begin at different calls, and either may hold calls with
// other ranks. This tries pairs of calls as the same one, and sees how well the rest then agree.
class OffsetSearch {
 public:
  // `few` must have calls, and no more than `many`.
  OffsetSearch(const std::vector<Call>& many, const std::vector<Call>& few, bool all_wait)
      : many_(by_end(many)), few_(by_end(few)), all_wait_(all_wait) {}

  std::optional<Fit> best(Nanos by_source) const {
    if (const auto fit = all_wait_ ? std::nullopt : fit_of_source(by_source)) return fit;
    std::vector<Fit> fits;
    for (const Nanos offset : candidates(by_source)) {
      if (const std::optional<Fit> fit = fit_near(offset)) fits.push_back(*fit);
    }
    if (fits.empty()) return std::nullopt;
    // Steps differ by far more than ends do, which singles out the true offset. Where they are too
    // regular for that, the source's clocks decide if they fit, and else the longest overlap.
    const Nanos least = std::ranges::min(fits, {}, &Fit::error).error;
    std::erase_if(fits, [least](const Fit& fit) { return fit.error > 4 * least; });
    return std::ranges::max(fits, {}, [&](const Fit& fit) {
      const Nanos skew = std::abs(fit.offset - by_source);
      return std::tuple(skew <= 3 * least, fit.calls, -skew);
    });
  }

 private:
  using Spans = std::vector<Interval>;

  static Spans by_end(const std::vector<Call>& calls) {
    Spans spans;
    spans.reserve(calls.size());
    for (const Call& call : calls) spans.push_back(call.span);
    std::ranges::sort(spans, {}, &Interval::end);
    return spans;
  }
  static std::ptrdiff_t ending_before(const Spans& spans, Nanos time) {
    return std::ranges::lower_bound(spans, time, {}, &Interval::end) - spans.begin();
  }
  const Interval& ending_nearest(Nanos time) const {
    const auto after = many_.begin() + ending_before(many_, time);
    if (after == many_.begin()) return *after;
    return after == many_.end() || time - (after - 1)->end < after->end - time ? *(after - 1)
                                                                               : *after;
  }

  // A few calls, each with those near its place in the order and near its time by the source.
  std::set<Nanos> candidates(Nanos by_source) const {
    constexpr std::ptrdiff_t kReach = 128;
    std::set<Nanos> offsets;
    for (const std::ptrdiff_t sixths : {1, 3, 5}) {
      const std::ptrdiff_t place = std::ssize(few_) * sixths / 6;
      const Nanos end = (few_.begin() + place)->end;
      for (const std::ptrdiff_t centre :
           {std::ssize(many_) * sixths / 6, ending_before(many_, end + by_source)}) {
        const auto last = many_.begin() + std::min(centre + kReach, std::ssize(many_));
        for (auto it = many_.begin() + std::max<std::ptrdiff_t>(0, centre - kReach); it < last;
             ++it)
          offsets.insert(it->end - end);
      }
    }
    return offsets;
  }

  // A stage of a pipeline shares only half its sends with each neighbour, and looks much like that
  // neighbour a moment later. So the source's clocks stand if a third of the ends bear them out.
  std::optional<Fit> fit_of_source(Nanos by_source) const {
    std::vector<Nanos> differences;
    for (const Interval own : few_) {
      const Nanos difference = ending_nearest(own.end + by_source).end - own.end;
      if (std::abs(difference - by_source) <= kClockJitter) differences.push_back(difference);
    }
    if (differences.size() * 3 < few_.size()) return std::nullopt;
    return fit_of(std::move(differences));
  }

  std::optional<Fit> fit_near(Nanos offset) const {
    constexpr std::ptrdiff_t kSample = 64;
    // Only the calls that both recordings were running for can agree.
    const Nanos spacing = (many_.back().end - many_.front().end) / std::ssize(many_);
    const Nanos margin = std::max(spacing / 2, kClockJitter);
    const Nanos from = std::max(many_.front().end, few_.front().end + offset) - margin;
    const Nanos to = std::min(many_.back().end, few_.back().end + offset) + margin;
    const std::ptrdiff_t first = ending_before(few_, from - offset);
    const std::ptrdiff_t count = ending_before(few_, to - offset) - first;
    const std::ptrdiff_t others = ending_before(many_, to) - ending_before(many_, from);
    if (count * 3 < std::ssize(few_) || (all_wait_ && others * 2 > count * 3)) return std::nullopt;

    const std::ptrdiff_t sample = std::min(count, kSample);
    std::vector<Nanos> differences;
    std::ptrdiff_t together = 0;
    for (std::ptrdiff_t i = 0; i < sample; ++i) {
      const Interval own = *(few_.begin() + first + i * count / sample);
      const Interval other = ending_nearest(own.end + offset);
      differences.push_back(other.end - own.end);
      together += happen_together(other, own, offset) ? 1 : 0;
      if ((i + 1 - together) * 3 > sample) return std::nullopt;
    }
    Fit fit = fit_of(std::move(differences));
    fit.calls = static_cast<std::size_t>(count * together / sample);
    if (fit.calls < std::min(kEnoughCalls, few_.size())) return std::nullopt;
    // A long receive overlaps any send, so only ends that agree closely count for those.
    if (!all_wait_ && fit.error > kClockJitter + spacing / 200) return std::nullopt;
    return fit;
  }

  Spans many_;
  Spans few_;
  bool all_wait_;
};

std::optional<Fit> fit_pair(const Channel& channel, const std::vector<Call>& first,
                            const std::vector<Call>& second, Nanos by_source) {
  if (first.empty() || second.empty()) return std::nullopt;
  const bool all_wait = channel.exchange == Exchange::AllWait;
  std::optional<Fit> fit;
  if (channel.is_numbered) {
    fit = fit_by_sequence(first, second, all_wait);
  } else if (first.size() >= second.size()) {
    fit = OffsetSearch(first, second, all_wait).best(by_source);
  } else {
    fit = OffsetSearch(second, first, all_wait).best(-by_source);
    if (fit) fit->offset = -fit->offset;
  }
  if (fit && fit->calls < kEnoughCalls && std::abs(fit->offset - by_source) > kUsualSkew)
    return std::nullopt;
  return fit;
}

// The channels, with those whose ends are the surest first.
std::vector<const Channel*> by_trust(const std::vector<Channel>& channels) {
  std::vector<const Channel*> sorted;
  sorted.reserve(channels.size());
  for (const Channel& channel : channels) sorted.push_back(&channel);
  std::ranges::stable_sort(sorted, std::greater(), [](const Channel* channel) {
    const std::size_t calls = channel->members[0].calls.size();
    return std::tuple(calls >= kEnoughCalls, channel->exchange == Exchange::AllWait,
                      channel->is_numbered, channel->is_closed, calls);
  });
  return sorted;
}

// Moves the island of `second` to that of `first`.
void join(Clocks& clocks, std::size_t first, std::size_t second, const Fit& fit) {
  const std::size_t island = clocks.islands[second];
  const Nanos shift = clocks.offsets[first] + fit.offset - clocks.offsets[second];
  for (std::size_t run = 0; run < clocks.islands.size(); ++run) {
    if (clocks.islands[run] != island) continue;
    clocks.islands[run] = clocks.islands[first];
    clocks.offsets[run] += shift;
  }
  clocks.error = std::max(clocks.error, fit.error);
}

}  // namespace

Clocks align_clocks(const std::vector<RunPtr>& runs, const std::vector<Channel>& channels) {
  constexpr Nanos kHour = 3'600'000'000'000;
  constexpr int kMostTries = 32;  // For each rank and channel, so that a large job stays quick.
  Clocks clocks;
  for (const RunPtr& run : runs) {
    // Islands that stay apart are shown by the source's clocks, unless those are unrelated.
    const Nanos offset = source_offset(*runs[0], *run);
    clocks.offsets.push_back(std::abs(offset) < kHour ? offset : 0);
    clocks.islands.push_back(clocks.islands.size());
  }
  for (const Channel* channel : by_trust(channels)) {
    const std::vector<Channel::Member>& members = channel->members;
    const auto fit_of_members = [&](const Channel::Member& first, const Channel::Member& second) {
      return fit_pair(*channel, first.calls, second.calls,
                      source_offset(*runs[first.run], *runs[second.run]));
    };
    const auto is_apart = [&](const Channel::Member& member) {
      return clocks.islands[member.run] != clocks.islands[members[0].run];
    };
    if (std::ranges::none_of(members, is_apart)) continue;
    // Nearly every rank fits the first, which is most of the work in a large job.
    std::vector<std::optional<Fit>> to_first(members.size());
    in_batches(members.size(), [&](std::size_t i) {
      if (is_apart(members[i])) to_first[i] = fit_of_members(members[0], members[i]);
    });
    for (std::size_t i = 1; i < members.size(); ++i) {
      const Channel::Member& second = members[i];
      int tries = 0;
      for (const Channel::Member& first : members) {
        if (first.run == second.run || tries == kMostTries) break;
        if (clocks.islands[first.run] == clocks.islands[second.run]) continue;
        ++tries;
        if (const auto fit = &first == members.data() ? to_first[i] : fit_of_members(first, second))
          join(clocks, first.run, second.run, *fit);
      }
    }
  }
  const Nanos earliest = std::ranges::min(clocks.offsets);
  for (Nanos& offset : clocks.offsets) offset -= earliest;
  return clocks;
}

}  // namespace warpsight
