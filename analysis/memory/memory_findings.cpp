#include "analysis/memory/memory_findings.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/memory/memory_moment.h"
#include "analysis/memory/memory_wording.h"
#include "base/units.h"
#include "storage/model/memory_snapshot.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

// Less would take a quarter of a million steps to reach a gibibyte.
constexpr std::int64_t kLeastGrowthInAStep = 4 << 10;
constexpr std::int64_t kLeastFragmentation = 64 << 20;

void place_at(MemoryFinding& finding, const MemorySource& source) {
  finding.where = source.users_line ? source.users_line : source.line;
  finding.layer = source.layer;
}

std::string against_fragmentation(const Run& run) {
  return find_member(run.metadata, kExpandableSegmentsKey)
             ? "Segments are expandable already. Give batches a few fixed sizes, and allocate what "
               "lasts before the first step."
             : "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or give batches a few fixed "
               "sizes.";
}

// How the blocks of one line change from step to step.
struct LineGrowth {
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;
  std::int64_t in_this_step = 0;
  std::size_t rises = 0;
  std::size_t falls = 0;
  std::size_t last_rise = 0;

  bool keeps_growing(std::size_t steps) const {
    if (bytes <= 0 || rises < 3 || falls * 4 > rises) return false;
    // A cache that has filled up is no leak.
    if (steps - last_rise > (steps + rises - 1) / rises - 1) return false;
    // Batches that happen to get larger add no blocks. Neither does a tensor that is extended.
    return blocks >= static_cast<std::int64_t>(rises - falls) || (rises == steps && steps >= 8);
  }
};

std::vector<LineGrowth> growth_of_lines(const MemoryPool& pool, std::span<const Nanos> marks,
                                        std::vector<std::int64_t>& of_source) {
  const MemoryPool::Groups& groups = pool.groups(MemoryGrouping::Line);
  std::vector<LineGrowth> lines(groups.names.size());
  std::vector<std::uint32_t> touched;
  auto change = std::ranges::upper_bound(pool.changes, marks[0], {}, &MemoryPool::Change::time);
  for (std::size_t step = 1; step < marks.size(); ++step) {
    for (; change != pool.changes.end() && change->time <= marks[step]; ++change) {
      const std::uint32_t group = groups.of_source[change->source];
      touched.push_back(group);
      lines[group].in_this_step += change->bytes;
      lines[group].blocks += change->bytes < 0 ? -1 : 1;
      of_source[change->source] += change->bytes;
    }
    for (; !touched.empty(); touched.pop_back()) {
      LineGrowth& line = lines[touched.back()];
      const std::int64_t bytes = std::exchange(line.in_this_step, 0);
      line.bytes += bytes;
      line.rises += bytes > 0 ? 1 : 0;
      line.falls += bytes < 0 ? 1 : 0;
      if (bytes > 0) line.last_rise = step;
    }
  }
  return lines;
}

std::string time_until_full(const MemoryPool& pool, std::int64_t per_step) {
  if (!pool.failures.empty() || pool.capacity <= pool.peak) return "";
  return fmt::format(" At that rate the GPU's {} are full within {}.", format_bytes(*pool.capacity),
                     format_count((*pool.capacity - pool.peak) / per_step + 1, "more step"));
}

std::optional<MemoryFinding> find_growth(const MemoryPool& pool, const Steps& steps) {
  const std::vector<Nanos> marks = growth_marks(pool, steps);
  if (marks.size() < kFewestGrowthMarks) return std::nullopt;
  const std::size_t count = marks.size() - 1;
  std::vector<std::int64_t> of_source(pool.sources.size());
  const std::vector<LineGrowth> lines = growth_of_lines(pool, marks, of_source);
  std::int64_t net = 0;
  std::int64_t grown = 0;
  std::int64_t growing_lines = 0;
  const LineGrowth* most = nullptr;
  for (const LineGrowth& line : lines) {
    net += line.bytes;
    if (!line.keeps_growing(count)) continue;
    grown += line.bytes;
    ++growing_lines;
    if (most == nullptr || line.bytes > most->bytes) most = &line;
  }
  const std::int64_t per_step = grown / static_cast<std::int64_t>(count);
  // A queue that replaces blocks from before the history does not grow.
  if (most == nullptr || per_step < kLeastGrowthInAStep || net * 2 < grown) return std::nullopt;

  const MemoryPool::Groups& groups = pool.groups(MemoryGrouping::Line);
  const auto group = static_cast<std::uint32_t>(most - lines.data());
  for (std::size_t i = 0; i < of_source.size(); ++i) {
    if (groups.of_source[i] != group) of_source[i] = INT64_MIN;
  }
  const MemorySource& source = pool.sources[static_cast<std::size_t>(
      std::ranges::max_element(of_source) - of_source.begin())];
  const bool is_in_model = !source.layer.empty() || source.kind == MemoryKind::Activations;
  const bool has_steps = steps.all.size() >= kFewestGrowthMarks;
  const std::string_view step = has_steps ? "step" : "backward pass";
  MemoryFinding finding{
      .code = MemoryFindingCode::Growth,
      .title = fmt::format("Memory on {} grows by {} a {}", the_pool(pool), format_bytes(per_step),
                           step),
      .evidence = fmt::format(
          "The blocks {} grew in {} of {} {}, by {} in all.{}{}",
          source.line ? "from " + short_text(*source.line)
                      : (source.op.empty() ? "with no stack" : "from " + source.op),
          most->rises == count ? "each" : format_count(static_cast<std::int64_t>(most->rises)),
          format_count(static_cast<std::int64_t>(count)), has_steps ? "steps" : "backward passes",
          format_bytes(most->bytes),
          growing_lines == 1
              ? ""
              : fmt::format(" Another {} comes from {}.", format_bytes(grown - most->bytes),
                            format_count(growing_lines - 1, "other line")),
          time_until_full(pool, per_step)),
      .advice = is_in_model || growing_lines > 2
                    ? "Something keeps the model's tensors. A loss or an output that is stored or "
                      "summed can keep its graph: use .item() or .detach(). A KV cache grows so by "
                      "design."
                    : "Find the list, dict or cache that keeps them, and bound it. Even one number "
                      "keeps its whole graph, unless it is stored with .item() or .detach().",
      .time = marks.back(),
      .bytes = grown,
      .bytes_per_step = per_step};
  place_at(finding, source);
  // The largest source of a line is one layer among several.
  if (growing_lines > 1) finding.layer.clear();
  return finding;
}

// The blocks for which the allocator reserved more, though it had as much lying unused.
std::map<std::uint32_t, std::int64_t> needless_reserves(const MemoryPool& pool) {
  std::map<std::uint32_t, std::int64_t> of_source;
  std::int64_t allocated = 0;
  std::int64_t reserved = pool.reserved_at(pool.span.begin).value_or(0);
  for (const MemoryPool::Change& change : pool.changes) {
    if (change.bytes > 0) {
      const std::int64_t now = pool.reserved_at(change.time).value_or(0);
      if (now > reserved && reserved - allocated >= change.bytes)
        of_source[change.source] += now - reserved;
      reserved = now;
    }
    allocated += change.bytes;
  }
  return of_source;
}

std::optional<MemoryFinding> find_fragmentation(const Run& run, const MemoryPool& pool) {
  const std::int64_t reserved = pool.most_reserved().value_or(0);
  const std::int64_t unused = reserved - pool.peak;
  if (unused < kLeastFragmentation || unused * 5 < reserved) return std::nullopt;
  // Memory that was cached before the history, and could be given back, is not fragmented.
  const MemoryMoment peak = memory_at(pool, pool.peak_time);
  const std::map<std::uint32_t, std::int64_t> needless = needless_reserves(pool);
  std::int64_t added = 0;
  for (const auto& entry : needless) added += entry.second;
  const bool is_trapped = peak.trapped() * 2 >= unused;
  if (!is_trapped && added * 2 < unused) return std::nullopt;

  MemoryFinding finding{
      .code = MemoryFindingCode::Fragmentation,
      .title = fmt::format("{} that is reserved on {} is never in use at once",
                           format_bytes(unused), the_pool(pool)),
      .evidence = fmt::format("The allocator reserves {} for {} of {}.", format_bytes(reserved),
                              pool.has_history() ? "a peak" : "blocks", format_bytes(pool.peak)),
      .advice = against_fragmentation(run),
      .time = pool.peak_time,
      .bytes = unused};
  if (is_trapped) {
    finding.evidence += fmt::format(
        " Gaps in segments that are partly in use come to {}, and cannot be given back. The "
        "largest free piece is about {}.",
        format_bytes(peak.trapped()), format_bytes(peak.largest_gap()));
  }
  if (added * 2 >= unused) {
    finding.evidence += fmt::format(
        " It took {} from the driver for requests that its free memory would have held, had that "
        "been in one piece and of the same stream and pool.",
        format_bytes(added));
    const auto by_bytes = [](const auto& entry) { return entry.second; };
    place_at(finding, pool.sources[std::ranges::max_element(needless, {}, by_bytes)->first]);
  }
  return finding;
}

// Sets `would_have_fitted`, and says why.
std::string judge_fit(const MemoryPool& pool, const MemoryPool::Failure& failure,
                      const MemoryMoment& moment, MemoryFinding& finding) {
  const std::int64_t asked = finding.bytes;
  if (pool.capacity && asked > *pool.capacity) {
    finding.would_have_fitted = false;
    return fmt::format("It is more than the GPU's whole {}.", format_bytes(*pool.capacity));
  }
  if (!moment.reserved && !failure.device_free) return "How much the system had left is not known.";
  const std::int64_t cached =
      std::max<std::int64_t>(moment.reserved.value_or(0) - moment.allocated, 0);
  // With no word from the driver, the most that can have been left.
  const bool is_bounded = failure.device_free || pool.capacity;
  const std::int64_t left = failure.device_free.value_or(
      std::max<std::int64_t>(pool.capacity.value_or(0) - moment.reserved.value_or(0), 0));
  std::string had = fmt::format("The allocator had {} unused", format_bytes(cached));
  if (is_bounded)
    had += fmt::format(", and the driver {}{}", failure.device_free ? "" : "at most ",
                       format_bytes(left));
  if (failure.device_free >= asked) {
    finding.would_have_fitted = true;
    return had +
           ". So the GPU had room, and a limit of the process or the size of a new segment "
           "stood in the way.";
  }
  if (asked - cached <= failure.device_free.value_or(0)) {
    finding.would_have_fitted = true;
    return had + ", so it would have fitted had that been in one piece." +
           (moment.segments.empty()
                ? ""
                : " The largest free piece was about " + format_bytes(moment.largest_gap()) + ".");
  }
  if (!is_bounded || asked - cached <= left)
    return had + ". Whether both together were enough is not known.";
  finding.would_have_fitted = false;
  return had + fmt::format(", so it would not have fitted: {}{} was missing.",
                           failure.device_free ? "" : "at least ",
                           format_bytes(asked - cached - left));
}

// A program may catch a failure and go on, as cuDNN's search does. The last is the one that counts.
MemoryFinding explain_failure(const Run& run, const MemoryPool& pool) {
  const MemoryPool::Failure& failure = pool.failures.back();
  const Allocation& request = pool[failure.request];
  const MemorySource& source = pool.sources[failure.request.source];
  const MemoryMoment moment = memory_at(pool, request.allocated.value_or(pool.span.begin));
  MemoryFinding finding{.code = MemoryFindingCode::OutOfMemory,
                        .title = fmt::format("An allocation of {} failed on {}",
                                             format_bytes(request.bytes), the_pool(pool)),
                        .time = moment.time,
                        .bytes = request.bytes};
  place_at(finding, source);
  std::string& text = finding.evidence;
  if (const std::string by = describe_source(source); !by.empty())
    text += "It was asked for " + by + ". ";
  text += fmt::format("{} was allocated then{}.{} ", format_bytes(moment.allocated),
                      describe_shares(pool, moment), describe_top_line(pool, moment));
  text += judge_fit(pool, failure, moment, finding);
  if (pool.failures.size() > 1)
    text += fmt::format(" It is the last of {} failures.", format_count(std::ssize(pool.failures)));
  const auto later = std::ranges::count_if(
      pool.blocks, [&](MemoryPool::Block block) { return pool[block].allocated > moment.time; });
  if (later > 0) {
    text += " The program went on, and made " + format_count(later, "more allocation") + ".";
  } else if (find_member(run.metadata, kExitStatusKey) == "0") {
    text += " The program went on, and ended normally.";
  }

  if (failure.device_free >= request.bytes) {
    finding.advice =
        "Check torch.cuda.set_per_process_memory_fraction and PYTORCH_CUDA_ALLOC_CONF.";
  } else if (finding.would_have_fitted.value_or(false)) {
    finding.advice = against_fragmentation(run);
  } else if (request.bytes > moment.allocated) {
    finding.advice =
        "The request is larger than all that was allocated. Check the shapes at this "
        "line, or work on it in pieces.";
  } else {
    finding.advice =
        "Shrink what holds the most: activations with a smaller batch or "
        "checkpointing, and parameters and optimizer state with sharding or fewer bits.";
  }
  return finding;
}

}  // namespace

std::string_view memory_finding_code(MemoryFindingCode code) {
  constexpr std::array<std::string_view, 3> kCodes = {"out_of_memory", "memory_growth",
                                                      "fragmentation"};
  return kCodes[index_of(code)];
}

std::vector<Nanos> growth_marks(const MemoryPool& pool, const Steps& steps) {
  std::vector<Nanos> marks;
  if (steps.all.size() < kFewestGrowthMarks) {
    // The first pass makes the gradients, and the first step the optimizer's state.
    if (pool.backward_passes.size() > 1)
      marks.assign(pool.backward_passes.begin() + 1, pool.backward_passes.end());
    return marks;
  }
  // From the end of the last step that warms up, or else of the first.
  for (const Step& step : steps.all) {
    if (step.state == StepState::WarmUp) marks.clear();
    if (step.state != StepState::Partial) marks.push_back(step.span.end);
  }
  return marks;
}

std::vector<MemoryFinding> memory_findings(const Run& run, std::span<const MemoryPool> pools,
                                           const Steps& steps) {
  std::vector<MemoryFinding> findings;
  for (std::size_t i = 0; i < pools.size(); ++i) {
    const auto add = [&](std::optional<MemoryFinding> finding) {
      if (!finding) return;
      finding->pool = i;
      findings.push_back(std::move(*finding));
    };
    if (!pools[i].failures.empty()) add(explain_failure(run, pools[i]));
    add(find_growth(pools[i], steps));
    add(find_fragmentation(run, pools[i]));
  }
  std::ranges::stable_sort(findings, {}, &MemoryFinding::code);
  return findings;
}

}  // namespace warpsight
