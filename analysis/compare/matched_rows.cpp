#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/compare/evidence.h"
#include "analysis/compare/matching.h"
#include "analysis/compare/member_rows.h"
#include "analysis/compare/stages.h"

namespace warpsight {
namespace {

// What one kernel or op adds to a row, over all samples.
struct Share {
  std::int64_t calls = 0;
  Nanos time = 0;
};

class RowBuilder {
 public:
  RowBuilder(const Matching& matching, const Samples& samples, const BothSides<TableRows>& tables,
             const RowLabels& labels)
      : on_gpu_(matching.subject() == Subject::GpuWork),
        has_steps_(all_have_weights(samples)),
        groups_(matching.groups()),
        samples_(samples),
        tables_(tables),
        labels_(labels) {}

  RowChanges by_name(Members members) {
    RowChanges rows;
    for_each_row(members, &SiteName::name_key, [&](Members alike) {
      Hash key = 0;
      for (const PlacedMember& each : alike) key = mix(key, std::hash<const void*>()(each.member));
      std::shared_ptr<RowChange>& row = by_members_[key];
      if (!row) row = std::make_shared<RowChange>(named_row(alike));
      rows.share(row);
    });
    return rows;
  }

  RowChanges by_op(Members members) {
    BothSides<bool> has_ops{};
    for (const PlacedMember& each : members) has_ops[each.side] |= !each.member->site.op.empty();
    RowChanges rows;
    if (!has_ops[kBefore] || !has_ops[kAfter]) return rows;
    for_each_row(members, &SiteName::op_key, [&](Members alike) { rows.push_back(op_row(alike)); });
    return rows;
  }

  RowChanges by_class(Members members) {
    RowChanges rows;
    if (!on_gpu_) return rows;
    std::vector<Hash> keys;
    keys.reserve(members.size());
    for (const PlacedMember& each : members)
      keys.push_back(std::hash<std::string_view>()(each.member->site.kernel_class));
    for_each_row(members, keys, [&](Members alike) {
      RowChange& row = rows.push_back(sum(alike, false));
      labels_.label(row);
      row.name = row.short_name = alike[0].member->site.kernel_class;
      if (row.match == Match::Same) row.reason = kSameClass;
      row.children = by_name(alike);
    });
    return rows;
  }

 private:
  RowChange named_row(Members members) const {
    RowChange row = sum(members, false);
    if (const Group* link = main_link(members, &SiteName::name_key)) {
      row.match = link->match;
      row.reason = link->reason;
    } else if (row.match == Match::Same) {
      row.reason = kSameName;
    }
    labels_.label(row);
    return row;
  }

  RowChange op_row(Members members) {
    RowChange row = sum(members, true);
    row.children = by_name(members);
    const bool runs_the_same = std::ranges::all_of(
        row.children, [](const RowChange& child) { return child.match == Match::Same; });
    const std::string what = on_gpu_ ? "kernels" : "calls";
    if (const Group* link = main_link(members, &SiteName::op_key)) {
      const bool regroups = link->match == Match::Fused || link->match == Match::Split;
      row.match = regroups ? link->match : Match::Replaced;
      row.reason = link->match == Match::Same ? "same " + what : std::string(link->reason);
      const SiteName& first = link->members[kBefore][0].site;
      if (!regroups && !first.op.empty() &&
          first.outer_key == link->members[kAfter][0].site.outer_key)
        row.reason = "inside " + labels_.short_name_of(first.outer_op, Kind::Op);
    } else if (row.match == Match::Same) {
      row.reason = runs_the_same ? "same op" : "same op, other " + what;
    }
    labels_.label(row);
    if (row.match == Match::Same && row.name == kOutsideAnyOp) row.reason = "no op on either side";
    // A call with nothing inside it would only repeat itself.
    if (!on_gpu_ && row.children.size() == 1) row.children = {};
    return row;
  }

  // The row's match is Same if both sides have members, for the caller to refine.
  RowChange sum(Members members, bool of_ops) const {
    RowChange row{.is_of_ops = of_ops};
    BothSides<std::vector<Nanos>> times;
    BothSides<std::vector<Nanos>> per_step;
    for (const std::size_t side : kSides) {
      const std::size_t count = samples_[side].size();
      times[side].resize(count);
      std::vector<double> in_step(count);
      std::map<std::pair<Kind, std::string_view>, Share> shares;
      double calls = 0;
      double calls_in_step = 0;
      for (const PlacedMember& each : members) {
        if (each.side != side) continue;
        row.groups.push_back(static_cast<std::uint32_t>(each.group - groups_.data()));
        const Group::Member& member = *each.member;
        const SiteName& site = member.site;
        Share& share = shares[{of_ops ? site.op_kind : site.kind, site.listed_as(of_ops)}];
        share.calls += of_ops ? member.op_calls : member.calls - member.dispatched_again;
        calls += static_cast<double>(member.calls);
        calls_in_step += member.calls_in_step;
        for (std::size_t i = 0; i < count; ++i) {
          share.time += member.by_sample[i].total;
          times[side][i] += member.by_sample[i].total;
          in_step[i] += member.by_sample[i].per_step;
        }
      }
      if (calls > 0) row.calls_share_of_step[side] = static_cast<float>(calls_in_step / calls);
      // Children that cross each other can leave their parent less than no time.
      for (Nanos& time : times[side]) time = std::max<Nanos>(time, 0);
      for (const double time : in_step) {
        if (has_steps_) per_step[side].push_back(std::llround(std::max(time, 0.0)));
      }
      const auto samples = static_cast<std::int64_t>(count);
      row.members[side].reserve(shares.size());
      for (const auto& [key, share] : shares) {
        row.members[side].push_back({shared_name(side, key.first, key.second), key.first,
                                     (share.calls + samples / 2) / samples,
                                     (share.time + samples / 2) / samples});
      }
    }
    std::ranges::sort(row.groups);
    row.groups.erase(std::ranges::unique(row.groups).begin(), row.groups.end());
    row.time = change_between(std::move(times));
    row.per_step = change_between(std::move(per_step));
    if (!has_enough_samples(row.time)) {
      row.time = {row.time.before, row.time.after};
      row.per_step = {row.per_step.before, row.per_step.after};
    }
    row.before = table_row(row.members[kBefore], kBefore, *row.time.before);
    row.after = table_row(row.members[kAfter], kAfter, *row.time.after);
    if (!row.before || !row.after) mark_one_sided(row);
    return row;
  }

  void mark_one_sided(RowChange& row) const {
    const std::size_t side = row.before ? kBefore : kAfter;
    const bool is_elsewhere =
        whole_row(1 - side, row.on(side)->kind, row.on(side)->name) != nullptr;
    row.match = side == kBefore ? Match::Removed : Match::Added;
    row.reason =
        std::string(is_elsewhere ? "here " : "") + (side == kBefore ? "before only" : "after only");
  }

  std::shared_ptr<const OpRow> whole_row(std::size_t side, Kind kind, std::string_view name) const {
    const auto found = std::ranges::equal_range(
        tables_[side], std::pair(kind, name), {},
        [](const auto& row) { return std::pair(row->kind, std::string_view(row->name)); });
    return found.empty() ? nullptr : found.front();
  }

  std::shared_ptr<const std::string> shared_name(std::size_t side, Kind kind,
                                                 std::string_view name) const {
    const std::shared_ptr<const OpRow> row = whole_row(side, kind, name);
    if (row) return {row, &row->name};
    return std::make_shared<const std::string>(name);
  }

  // The op table's own row if the members are all of it, and else one made for them.
  std::shared_ptr<const OpRow> table_row(const std::vector<RowChange::Member>& members,
                                         std::size_t side, Nanos time) const {
    if (members.empty()) return nullptr;
    const RowChange::Member& largest =
        *std::ranges::max_element(members, {}, &RowChange::Member::time);
    std::shared_ptr<const OpRow> whole = whole_row(side, largest.kind, *largest.name);
    if (members.size() == 1 && whole && (on_gpu_ ? whole->gpu_self : whole->cpu_self) == time)
      return whole;
    OpRow row{{.name = *largest.name, .kind = largest.kind, .calls = 0}};
    row.short_name = labels_.short_name_of(row.name, row.kind);
    for (const RowChange::Member& member : members) *row.calls += member.calls;
    (on_gpu_ ? row.gpu_self : row.cpu_self) = time;
    if (is_gpu_work(row.kind)) row.gpu_total = time;
    return std::make_shared<const OpRow>(std::move(row));
  }

  bool on_gpu_;
  bool has_steps_;
  const std::vector<Group>& groups_;
  const Samples& samples_;
  const BothSides<TableRows>& tables_;
  const RowLabels& labels_;
  // A kernel that only one op launches has the same members below that op as in the list of all.
  std::unordered_map<Hash, std::shared_ptr<RowChange>> by_members_;
};

}  // namespace

MatchedRows matched_rows(const Matching& matching, const Samples& samples,
                         const BothSides<TableRows>& tables, const RowLabels& labels) {
  const std::vector<PlacedMember> members = members_of(matching.groups());
  RowBuilder maker(matching, samples, tables, labels);
  // Summing a class takes the most room, which the other rows can then use.
  RowChanges by_class = maker.by_class(members);
  return {maker.by_op(members), maker.by_name(members), std::move(by_class)};
}

}  // namespace warpsight
