#include "analysis/path/sampled_spans.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/host/host_activity.h"
#include "analysis/index/walks.h"
#include "analysis/path/pace.h"
#include "analysis/path/parts.h"
#include "base/statistics.h"
#include "storage/model/python_args.h"

namespace warpsight {
namespace {

// A piece with this many samples needs those of no other step.
constexpr std::size_t kEnoughOwnSamples = 3;

struct Tally {
  std::int64_t all = 0;
  std::int64_t matched = 0;

  void add(bool matches) {
    ++all;
    matched += matches ? 1 : 0;
  }
  bool mostly_matches() const { return 2 * matched > all; }
};

// The start or the end of an event.
struct Cut {
  Nanos time = 0;
  std::size_t tag = 0;  // Equal for the starts of the events of one name, and for their ends.
  int ops_opened = 0;   // 1 at the start of an op, and -1 at its end.
  int calls_opened = 0;

  bool operator<(const Cut& other) const { return time < other.time; }
};

// Equal for the same piece of two steps: how many ops the step has, the cut before the piece, how
// many such cuts the step has had, and the cut after it.
using PlaceInStep = std::tuple<std::size_t, std::size_t, std::size_t, std::size_t>;

struct Piece {
  Interval span;
  bool is_in_op = false;
  bool is_in_call = false;  // Of the CUDA API, which may launch or wait.
  std::optional<PlaceInStep> place;
  IdRange<std::size_t> samples;

  bool has_enough_samples() const { return samples.size() >= kEnoughOwnSamples; }
  bool is_long() const { return span.length() > kLongestLaunching; }
};

std::vector<Cut> cuts_of(const DependencyGraph& graph, std::size_t lane) {
  const Timeline& timeline = graph.runs[graph.lanes[lane].run].timeline();
  // A collection comes anywhere, and has the stack of the code that it interrupts.
  const BySymbol<bool> is_gc(timeline, [](std::string_view name, Kind) { return name == kGcName; });
  // Each step's mark has a name of its own, and they must share one tag.
  const BySymbol<bool> is_mark(timeline, [](std::string_view name, Kind kind) {
    return kind == Kind::Range && is_step_mark(name);
  });
  std::vector<Cut> cuts = {{-kMaxTime}, {kMaxTime}};
  for (const Handover& handover : graph.handovers) {
    if (handover.caller != lane) continue;
    cuts.push_back({handover.span.begin, 1});
    cuts.push_back({handover.span.end, 2});
  }
  const GraphLane& own = graph.lanes[lane];
  for (const EventId event : own.is_thread() ? own.track->events : IdRange<EventId>()) {
    if (is_gc[event] || timeline.has_flag(event, kUntimed | kInstant)) continue;
    const Kind kind = timeline.kind(event);
    const std::size_t tag = is_mark[event] ? 3 : 5 + 2 * index_of(timeline.events.symbol[event]);
    const int ops = kind == Kind::Op ? 1 : 0;
    const int calls = kind == Kind::Api ? 1 : 0;
    cuts.push_back({timeline.start(event), tag, ops, calls});
    cuts.push_back({timeline.end(event), tag + 1, -ops, -calls});
  }
  std::stable_sort(cuts.begin(), cuts.end());
  return cuts;
}

std::vector<Piece> pieces_between(const std::vector<Cut>& cuts, const Steps& steps) {
  std::vector<Piece> pieces;
  int open_ops = 0;
  int open_calls = 0;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    open_ops += cuts[i].ops_opened;
    open_calls += cuts[i].calls_opened;
    pieces.push_back({{cuts[i].time, cuts[i + 1].time}, open_ops > 0, open_calls > 0});
  }
  std::vector<std::size_t> seen(std::ranges::max(cuts, {}, &Cut::tag).tag + 1);
  for (const Step& step : steps.all) {
    if (!step.is_steady()) continue;
    const std::span<const Cut> own(std::ranges::lower_bound(cuts, step.span.begin, {}, &Cut::time),
                                   std::ranges::lower_bound(cuts, step.span.end, {}, &Cut::time));
    const auto ops = static_cast<std::size_t>(std::ranges::count(own, 1, &Cut::ops_opened));
    for (const Cut& cut : own) {
      const auto i = static_cast<std::size_t>(&cut - cuts.data());
      pieces[i].place = {ops, cut.tag, seen[cut.tag]++, cuts[i + 1].tag};
    }
    for (const Cut& cut : own) seen[cut.tag] = 0;
  }
  return pieces;
}

class SpanFinder {
 public:
  struct Sample {
    Interval span;
    bool matches = false;
  };

  SpanFinder(std::vector<Piece> pieces, std::vector<Sample> samples)
      : pieces_(std::move(pieces)), samples_(std::move(samples)) {
    std::size_t next = 0;
    for (Piece& piece : pieces_) {
      const std::size_t first = next;
      while (next < samples_.size() && samples_[next].span.begin < piece.span.end) ++next;
      piece.samples = {first, next};
      for (const std::size_t i : piece.samples) {
        if (piece.place && !piece.has_enough_samples())
          by_place_[*piece.place].add(samples_[i].matches);
        if (piece.place && !piece.is_long()) amid_ops_.add(samples_[i].matches);
        calls_ops_ = calls_ops_ || (samples_[i].matches && piece.is_in_op && !piece.is_long());
      }
    }
  }

  SampledSpans spans() && {
    std::optional<std::size_t> last;  // With samples.
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (tally_of(pieces_[i]).all == 0) continue;
      if (last) add_between(*last, i);
      if (!last && i > 0 && matches_at(pieces_[i], pieces_[i].samples.first))
        found_.possible.push_back({pieces_[1].span.begin, pieces_[i].span.begin});
      add_sampled(pieces_[i]);
      last = i;
    }
    const Piece& final = pieces_[last.value_or(0)];
    if (last && matches_at(final, final.samples.last - 1))
      found_.possible.push_back({final.span.end, pieces_.back().span.begin});
    std::ranges::copy(found_.likely, std::back_inserter(found_.possible));
    return {joined_spans(std::move(found_.likely)), joined_spans(std::move(found_.possible))};
  }

 private:
  Tally tally_of(const Piece& piece) const {
    if (piece.place && !piece.has_enough_samples()) {
      const auto found = by_place_.find(*piece.place);
      return found == by_place_.end() ? Tally() : found->second;
    }
    Tally own;
    for (const std::size_t i : piece.samples) own.add(samples_[i].matches);
    return own;
  }

  void add_sampled(const Piece& piece) {
    const bool has_ends = piece.span.begin > -kMaxTime && piece.span.end < kMaxTime;
    if (piece.has_enough_samples() || !has_ends) {
      for (const std::size_t i : piece.samples) {
        const Interval span = samples_[i].span;
        // The first also stands for the time before it, as far as a sample does.
        const Nanos begin = i == piece.samples.first ? span.begin - span.length() : span.begin;
        if (samples_[i].matches)
          found_.likely.push_back(
              {std::max(begin, piece.span.begin), std::min(span.end, piece.span.end)});
      }
      return;
    }
    const Tally tally = tally_of(piece);
    const double share =
        piece.is_in_call ? (tally.mostly_matches() ? 1 : 0) : share_of(tally.matched, tally.all);
    const Nanos length = saturated(share * static_cast<double>(piece.span.length()));
    found_.likely.push_back({piece.span.begin, piece.span.begin + length});
  }

  bool matches_at(const Piece& piece, std::size_t sample) const {
    return piece.has_enough_samples() ? samples_[sample].matches : tally_of(piece).mostly_matches();
  }

  // Decides the pieces that have no samples, between two that have.
  void add_between(std::size_t before, std::size_t after) {
    const Piece& left = pieces_[before];
    const Piece& right = pieces_[after];
    const bool left_matches = matches_at(left, left.samples.last - 1);
    const bool right_matches = matches_at(right, right.samples.first);
    const Interval between{left.span.end, right.span.begin};
    if (left_matches || right_matches) found_.possible.push_back(between);
    // Between two long stretches of a function may lie all the rest of a step.
    if (left_matches && right_matches &&
        ((!left.is_long() && !right.is_long()) || amid_ops_.mostly_matches()))
      return found_.likely.push_back(between);
    if (calls_ops_) {
      const Nanos middle = between.begin + between.length() / 2;
      if (left_matches && !left.is_long()) found_.likely.push_back({between.begin, middle});
      if (right_matches && !right.is_long()) found_.likely.push_back({middle, between.end});
      return;
    }
    // A lone sample also stands for the host's time after it, in which others would have been.
    for (std::size_t i = before + 1; i < after && left_matches && tally_of(left).all == 1; ++i) {
      if (!pieces_[i].is_in_call) found_.likely.push_back(pieces_[i].span);
    }
  }

  std::vector<Piece> pieces_;
  std::vector<Sample> samples_;
  std::map<PlaceInStep, Tally> by_place_;
  Tally amid_ops_;
  bool calls_ops_ = false;  // The function has been seen in one.
  SampledSpans found_;
};

}  // namespace

SampledSpans sampled_spans(const DependencyGraph& graph, std::size_t lane,
                           const std::function<bool(const StackSample&)>& is_match) {
  const GraphRun& run = graph.runs[graph.lanes[lane].run];
  std::vector<SpanFinder::Sample> samples;
  for (const StackSample& sample : run.timeline().samples) {
    if (sample.thread == graph.lanes[lane].thread)
      samples.push_back({{sample.time, sample.time + sample.weight}, is_match(sample)});
  }
  if (std::ranges::none_of(samples, &SpanFinder::Sample::matches)) return {};
  return SpanFinder(pieces_between(cuts_of(graph, lane), run.steps), std::move(samples)).spans();
}

}  // namespace warpsight
