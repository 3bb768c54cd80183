
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/compare/evidence.h"
#include "analysis/compare/matching.h"
#include "analysis/compare/stages.h"

namespace warpsight {
namespace {

using Members = std::vector<const Group::Member*>;

// A group, or the part of it that belongs to one op.
struct Piece {
  std::uint32_t index = 0;
  const Group* group = nullptr;
  BothSides<Members> members;

  bool has_both_sides() const { return !members[kBefore].empty() && !members[kAfter].empty(); }
  Nanos size() const {
    Nanos sum = 0;
    for (const Members& side : members) {
      for (const Group::Member* member : side)
        sum += std::reduce(member->time.begin(), member->time.end());
    }
    return sum;
  }
};
using Pieces = std::vector<Piece>;

std::set<Hash> keys_of(const Members& members, Hash Site::*key) {
  std::set<Hash> keys;
  for (const Group::Member* member : members) keys.insert(member->site.*key);
  return keys;
}

// Files each member of a piece under a key of its own.
template <class KeyOf>
void scatter(const Piece& piece, const KeyOf& key_of, std::map<Hash, Pieces>& rows) {
  std::map<Hash, Piece> parts;
  for (const std::size_t side : kSides) {
    for (const Group::Member* member : piece.members[side]) {
      parts.try_emplace(key_of(member->site), Piece{piece.index, piece.group})
          .first->second.members[side]
          .push_back(member);
    }
  }
  for (auto& [key, part] : parts) rows[key].push_back(std::move(part));
}

// Ops or kernels that only one side has, joined where one took the work of another. So a kernel
// that gave way to several is one row, and its figures do not depend on which took which call.
class Replacements {
 public:
  Replacements(const Pieces& pieces, Hash Site::*key) : key_(key) {
    for (const Piece& piece : pieces) {
      for (const std::size_t side : kSides) keys_[side].merge(keys_of(piece.members[side], key));
    }
    for (const Piece& piece : pieces) {
      const std::vector<Hash> keys = one_sided_in(piece);
      for (const Hash each : keys) {
        if (is_kept_whole(piece) && root_of(each) != root_of(keys[0]))
          joined_to_[root_of(each)] = root_of(keys[0]);
      }
    }
  }

  bool both_sides_have_some() const {
    return std::ranges::all_of(
        keys_, [](const std::set<Hash>& keys) { return keys.size() > keys.count(0); });
  }

  // The pieces by row. What has no part in a replacement goes by its own name.
  std::map<Hash, Pieces> rows(const Pieces& pieces) {
    std::map<Hash, Pieces> by_key;
    for (const Piece& piece : pieces) {
      const std::vector<Hash> keys = one_sided_in(piece);
      if (!keys.empty() && is_kept_whole(piece)) {
        by_key[root_of(keys[0])].push_back(piece);
      } else {
        scatter(
            piece, [this](const Site& site) { return root_of(site.*key_); }, by_key);
      }
    }
    return by_key;
  }

 private:
  // Several things that merely lie in one place are too weak a reason to take calls from their
  // rows.
  bool is_kept_whole(const Piece& piece) const {
    const bool is_one_for_one = std::ranges::all_of(piece.members, [this](const Members& members) {
      return keys_of(members, key_).size() == 1;
    });
    const bool all_are_new =
        one_sided_in(piece).size() == piece.members[kBefore].size() + piece.members[kAfter].size();
    return piece.has_both_sides() && (is_one_for_one || all_are_new || !piece.group->is_by_place);
  }
  std::vector<Hash> one_sided_in(const Piece& piece) const {
    std::vector<Hash> keys;
    for (const std::size_t side : kSides) {
      for (const Group::Member* member : piece.members[side]) {
        if (!keys_[1 - side].contains(member->site.*key_)) keys.push_back(member->site.*key_);
      }
    }
    return keys;
  }
  Hash root_of(Hash key) {
    Hash root = key;
    for (auto next = joined_to_.find(root); next != joined_to_.end(); next = joined_to_.find(root))
      root = next->second;
    if (root != key) joined_to_[key] = root;
    return root;
  }

  Hash Site::*key_;
  BothSides<std::set<Hash>> keys_;
  std::map<Hash, Hash> joined_to_;
};

// The largest piece that joins different names, or null.
const Group* main_link(const Pieces& pieces, Hash Site::*key) {
  const Piece* largest = nullptr;
  for (const Piece& piece : pieces) {
    if (piece.has_both_sides() &&
        keys_of(piece.members[kBefore], key) != keys_of(piece.members[kAfter], key) &&
        (largest == nullptr || piece.size() > largest->size()))
      largest = &piece;
  }
  return largest == nullptr ? nullptr : largest->group;
}

class RowBuilder {
 public:
  RowBuilder(Subject subject, const Samples& samples, const RowChanges& named,
             const RowLabels& labels)
      : on_gpu_(subject == Subject::GpuWork),
        has_steps_(all_have_weights(samples)),
        samples_(samples),
        labels_(labels) {
    for (const RowChange& row : named) {
      for (const std::size_t side : kSides) {
        if (row.on(side)) whole_rows_[side][{row.on(side)->kind, row.on(side)->name}] = &row;
      }
    }
  }

  RowChanges by_name(const Pieces& pieces) const {
    RowChanges rows;
    for (const auto& [key, alike] : Replacements(pieces, &Site::name_key).rows(pieces)) {
      RowChange& row = rows.emplace_back(sum(alike, false));
      if (const Group* link = main_link(alike, &Site::name_key)) {
        row.match = link->match;
        row.reason = link->reason;
      } else if (row.match == Match::Same) {
        row.reason = kSameName;
      }
      labels_.label(row);
    }
    return rows;
  }

  RowChanges by_op(const Pieces& pieces) const {
    Replacements ops(pieces, &Site::op_key);
    RowChanges rows;
    if (!ops.both_sides_have_some()) return rows;
    for (const auto& [key, alike] : ops.rows(pieces)) rows.push_back(op_row(alike));
    return rows;
  }

  RowChanges by_class(const Pieces& pieces) const {
    std::map<Hash, Pieces> classes;
    std::map<Hash, std::string_view> names;
    const auto key_of = [&names](const Site& site) {
      return names.try_emplace(std::hash<std::string_view>()(site.kernel_class), site.kernel_class)
          .first->first;
    };
    for (const Piece& piece : pieces) {
      if (on_gpu_) scatter(piece, key_of, classes);
    }
    RowChanges rows;
    for (const auto& [key, alike] : classes) {
      RowChange& row = rows.emplace_back(sum(alike, false));
      labels_.label(row);
      row.name = row.short_name = names[key];
      if (row.match == Match::Same) row.reason = kSameClass;
      row.children = by_name(alike);
    }
    return rows;
  }

 private:
  RowChange op_row(const Pieces& pieces) const {
    RowChange row = sum(pieces, true);
    row.children = by_name(pieces);
    const bool runs_the_same = std::ranges::all_of(
        row.children, [](const RowChange& child) { return child.match == Match::Same; });
    const std::string what = on_gpu_ ? "kernels" : "calls";
    if (const Group* link = main_link(pieces, &Site::op_key)) {
      const bool regroups = link->match == Match::Fused || link->match == Match::Split;
      row.match = regroups ? link->match : Match::Replaced;
      row.reason = link->match == Match::Same ? "same " + what : std::string(link->reason);
      const Site& first = link->members[kBefore][0].site;
      if (!regroups && !first.op.empty() &&
          first.outer_key == link->members[kAfter][0].site.outer_key)
        row.reason = "inside " + labels_.short_name_of(first.outer_op, Kind::Op);
    } else if (row.match == Match::Same) {
      row.reason = runs_the_same ? "same op" : "same op, other " + what;
    }
    labels_.label(row);
    if (row.match == Match::Same && row.name == kOutsideAnyOp) row.reason = "no op on either side";
    // A call with nothing inside it would only repeat itself.
    if (!on_gpu_ && row.children.size() == 1) row.children.clear();
    return row;
  }

  // The row's match is Same if both sides have members, for the caller to refine.
  RowChange sum(const Pieces& pieces, bool of_ops) const {
    RowChange row{.is_of_ops = of_ops};
    BothSides<std::vector<Nanos>> times;
    BothSides<std::vector<Nanos>> per_step;
    for (const std::size_t side : kSides) {
      const std::size_t count = samples_[side].size();
      times[side].resize(count);
      std::vector<double> in_step(count);
      std::map<std::pair<Kind, std::string>, RowChange::Member> members;
      for (const Piece& piece : pieces) {
        row.groups.push_back(piece.index);
        for (const Group::Member* member : piece.members[side]) {
          const Site& site = member->site;
          const std::string name = std::string(site.listed_as(of_ops));
          const Kind kind = of_ops ? site.op_kind : site.kind;
          RowChange::Member& listed =
              members.try_emplace({kind, name}, RowChange::Member{name, {}, kind}).first->second;
          listed.calls += of_ops ? member->op_calls : member->calls - member->dispatched_again;
          for (std::size_t i = 0; i < count; ++i) {
            listed.time += member->time[i];
            times[side][i] += member->time[i];
            in_step[i] += member->per_step[i];
          }
        }
      }
      // Children that cross each other can leave their parent less than no time.
      for (Nanos& time : times[side]) time = std::max<Nanos>(time, 0);
      for (const double time : in_step) {
        if (has_steps_) per_step[side].push_back(std::llround(std::max(time, 0.0)));
      }
      const auto samples = static_cast<std::int64_t>(count);
      for (auto& [key, member] : members) {
        member.calls = (member.calls + samples / 2) / samples;
        member.time = (member.time + samples / 2) / samples;
        row.members[side].push_back(std::move(member));
      }
    }
    std::ranges::sort(row.groups);
    row.groups.erase(std::ranges::unique(row.groups).begin(), row.groups.end());
    row.time = change_between(std::move(times));
    row.per_step = change_between(std::move(per_step));
    row.before = table_row(row.members[kBefore], kBefore, *row.time.before);
    row.after = table_row(row.members[kAfter], kAfter, *row.time.after);
    if (!row.before || !row.after) mark_one_sided(row);
    return row;
  }

  void mark_one_sided(RowChange& row) const {
    const std::size_t side = row.before ? kBefore : kAfter;
    const bool is_elsewhere =
        whole_rows_[1 - side].contains({row.on(side)->kind, row.on(side)->name});
    row.match = side == kBefore ? Match::Removed : Match::Added;
    row.reason =
        std::string(is_elsewhere ? "here " : "") + (side == kBefore ? "before only" : "after only");
  }

  // The op table's own row if the members are all of it, and else one made for them.
  std::shared_ptr<const OpRow> table_row(const std::vector<RowChange::Member>& members,
                                         std::size_t side, Nanos time) const {
    if (members.empty()) return nullptr;
    const RowChange::Member& largest =
        *std::ranges::max_element(members, {}, &RowChange::Member::time);
    const auto whole = whole_rows_[side].find({largest.kind, largest.name});
    if (members.size() == 1 && whole != whole_rows_[side].end()) {
      const std::shared_ptr<const OpRow>& row = whole->second->on(side);
      if ((on_gpu_ ? row->gpu_self : row->cpu_self) == time) return row;
    }
    OpRow row{{.name = largest.name, .kind = largest.kind, .calls = 0}};
    row.short_name = labels_.short_name_of(row.name, row.kind);
    for (const RowChange::Member& member : members) *row.calls += member.calls;
    (on_gpu_ ? row.gpu_self : row.cpu_self) = time;
    if (is_gpu_work(row.kind)) row.gpu_total = time;
    return std::make_shared<const OpRow>(std::move(row));
  }

  bool on_gpu_;
  bool has_steps_;
  const Samples& samples_;
  const RowLabels& labels_;
  BothSides<std::map<std::pair<Kind, std::string_view>, const RowChange*>> whole_rows_;
};

}  // namespace

MatchedRows matched_rows(const Matching& matching, const Samples& samples, const RowChanges& named,
                         const RowLabels& labels) {
  Pieces pieces;
  pieces.reserve(matching.groups().size());
  for (const Group& group : matching.groups()) {
    Piece& piece = pieces.emplace_back(Piece{static_cast<std::uint32_t>(pieces.size()), &group});
    for (const std::size_t side : kSides) {
      for (const Group::Member& member : group.members[side]) {
        if (member.calls > 0) piece.members[side].push_back(&member);
      }
    }
  }
  const RowBuilder maker(matching.subject(), samples, named, labels);
  return {maker.by_op(pieces), maker.by_name(pieces), maker.by_class(pieces)};
}

}  // namespace warpsight
