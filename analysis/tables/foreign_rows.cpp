#include "analysis/tables/foreign_rows.h"

#include <algorithm>
#include <map>
#include <string>

namespace warpsight {
namespace {

void add_capped(std::optional<std::int64_t>& sum, std::optional<std::int64_t> part) {
  if (part)
    sum = std::min(kMaxTime, sum.value_or(0) + std::clamp<std::int64_t>(*part, 0, kMaxTime));
}

}  // namespace

bool is_sampled_profile(const Run& run) {
  return run.timeline && run.timeline->size() == 0 && !run.timeline->samples.empty() &&
         (run.format == "speedscope" || run.format == "chrome-trace");
}

std::vector<SummaryRow> sampled_rows(const Timeline& timeline) {
  const Stacks& stacks = timeline.stacks;
  const std::size_t sites = stacks.all_call_sites().size();
  std::vector<MaybeNanos> own(sites);
  for (const StackSample& sample : timeline.samples) {
    if (sample.call_site != kNoCallSite && !sample.is_waiting)
      add_capped(own[index_of(sample.call_site)], sample.weight);
  }
  // Lines move from one version to the next, and folders from one machine to the next.
  std::vector<SummaryRow> rows;
  std::map<std::string, std::size_t> by_name;
  std::vector<std::size_t> row_of_frame;
  for (const FrameId id : stacks.all_frames()) {
    const StackFrame frame = stacks[id];
    std::string name(frame.function);
    if (!frame.file.empty())
      name.append(" (").append(frame.file.substr(frame.file.rfind('/') + 1)).append(")");
    const auto [entry, is_new] = by_name.try_emplace(name, rows.size());
    if (is_new) rows.push_back({.name = name, .cpu_self = 0});
    row_of_frame.push_back(entry->second);
  }
  // A function that calls itself counts once in each stack.
  constexpr std::size_t kDeepest = 4096;
  std::vector<std::size_t> counted_for(rows.size(), sites);
  for (std::size_t leaf = 0; leaf < sites; ++leaf) {
    auto site = id_at<CallSiteId>(leaf);
    add_capped(rows[row_of_frame[index_of(stacks[site].frame)]].cpu_self, own[leaf]);
    for (std::size_t depth = 0; own[leaf] && site != kNoCallSite && depth < kDeepest; ++depth) {
      const std::size_t row = row_of_frame[index_of(stacks[site].frame)];
      if (std::exchange(counted_for[row], leaf) != leaf) add_capped(rows[row].cpu_total, own[leaf]);
      site = stacks[site].parent;
    }
  }
  std::erase_if(rows, [](const SummaryRow& row) { return !row.cpu_total; });
  return rows;
}

bool is_tree_of_rows(const Run& run) {
  return run.format == "proton-tree";
}

std::vector<SummaryRow> rows_joined_by_name(const std::vector<SummaryRow>& rows) {
  std::vector<SummaryRow> joined;
  std::map<std::pair<Kind, std::string_view>, std::size_t> known;
  for (const SummaryRow& row : rows) {
    const auto [entry, is_new] = known.try_emplace({row.kind, row.name}, joined.size());
    if (is_new) {
      joined.push_back(row);
      joined.back().stack.clear();
      continue;
    }
    SummaryRow& sum = joined[entry->second];
    for (const auto figure : {&SummaryRow::calls, &SummaryRow::cpu_total, &SummaryRow::gpu_self,
                              &SummaryRow::gpu_total, &SummaryRow::flops})
      add_capped(sum.*figure, row.*figure);
    sum.attributes.clear();
  }
  return joined;
}

}  // namespace warpsight
