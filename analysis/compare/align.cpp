#include "analysis/compare/align.h"

#include <algorithm>
#include <unordered_map>

namespace warpsight {
namespace {

struct Stretch {
  Positions begin;
  Positions end;

  std::size_t size(std::size_t side) const { return end[side] - begin[side]; }
};

// Dynamic programming over a band along the diagonal. Rows are the elements of the longer side.
class BandedSearch {
 public:
  BandedSearch(Stretch stretch, const Likeness& likeness, std::size_t band)
      : stretch_(stretch),
        likeness_(likeness),
        long_side_(stretch.size(kBefore) >= stretch.size(kAfter) ? kBefore : kAfter),
        rows_(stretch.size(long_side_)),
        columns_(stretch.size(1 - long_side_)),
        width_(std::min(columns_, band) + 1),
        moves_((rows_ + 1) * width_) {}

  void add_pairs_to(std::vector<Positions>& pairs) {
    fill();
    const auto first = std::ssize(pairs);
    std::size_t row = rows_;
    std::size_t column = columns_;
    bool is_paired = (move_at(row, column) & kBestIsPair) != 0;
    while (row > 0 && column > 0) {
      if (is_paired) {
        pairs.push_back(positions(--row, --column));
        is_paired = (move_at(row, column) & kBestIsPair) != 0;
        continue;
      }
      const std::uint8_t move = move_at(row, column);
      (move & kGapFromLeft) != 0 ? --column : --row;
      is_paired = (move & kGapFromPair) != 0;
    }
    std::reverse(pairs.begin() + first, pairs.end());
  }

 private:
  static constexpr int kImpossible = INT32_MIN / 2;
  static constexpr std::uint8_t kBestIsPair = 1;
  static constexpr std::uint8_t kGapFromLeft = 2;
  static constexpr std::uint8_t kGapFromPair = 4;

  // The best scores of the paths that reach a cell with a pair, and inside a gap.
  struct Scores {
    int pair = kImpossible;
    int gap = kImpossible;
  };

  std::size_t first_column(std::size_t row) const {
    const std::size_t middle = row * columns_ / rows_;
    return std::min(middle - std::min(middle, width_ / 2), columns_ + 1 - width_);
  }
  std::uint8_t& move_at(std::size_t row, std::size_t column) {
    return moves_[row * width_ + column - first_column(row)];
  }
  Positions positions(std::size_t row, std::size_t column) const {
    Positions at = stretch_.begin;
    at[long_side_] += row;
    at[1 - long_side_] += column;
    return at;
  }

  static void try_gap(const Scores& from, std::uint8_t direction, Scores& cell,
                      std::uint8_t& move) {
    const int score = std::max(from.gap, from.pair - kGapCost);
    if (score <= cell.gap) return;
    cell.gap = score;
    move = score > from.gap ? direction | kGapFromPair : direction;
  }

  void fill() {
    std::vector<Scores> above(columns_ + 1);
    std::vector<Scores> current(columns_ + 1);
    for (std::size_t row = 0; row <= rows_; ++row) {
      const std::size_t first = first_column(row);
      if (first > 0) current[first - 1] = {};
      for (std::size_t column = first; column < first + width_; ++column) {
        Scores cell{row == 0 && column == 0 ? 0 : kImpossible};
        std::uint8_t move = 0;
        if (row > 0) try_gap(above[column], 0, cell, move);
        if (column > 0) try_gap(current[column - 1], kGapFromLeft, cell, move);
        if (row > 0 && column > 0) {
          const Positions at = positions(row - 1, column - 1);
          const int likeness = likeness_(at[kBefore], at[kAfter]);
          const int so_far = std::max(above[column - 1].pair, above[column - 1].gap);
          if (likeness > 0 && so_far > kImpossible) cell.pair = so_far + likeness;
        }
        if (cell.pair >= cell.gap) move |= kBestIsPair;
        current[column] = cell;
        moves_[row * width_ + column - first] = move;
      }
      std::swap(above, current);
    }
  }

  Stretch stretch_;
  const Likeness& likeness_;
  std::size_t long_side_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t width_;
  std::vector<std::uint8_t> moves_;
};

// The most of `pairs`, which are in order of before, that are also in order of after.
std::vector<Positions> longest_ordered(const std::vector<Positions>& pairs) {
  std::vector<std::size_t> tails;
  std::vector<std::size_t> previous(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto place = std::ranges::partition_point(
        tails, [&](std::size_t tail) { return pairs[tail][kAfter] < pairs[i][kAfter]; });
    if (place != tails.begin()) previous[i] = *(place - 1);
    place == tails.end() ? tails.push_back(i) : void(*place = i);
  }
  std::vector<Positions> kept(tails.size());
  for (std::size_t i = kept.size(), at = tails.empty() ? 0 : tails.back(); i-- > 0;
       at = previous[at])
    kept[i] = pairs[at];
  return kept;
}

class Aligner {
 public:
  Aligner(BothSides<std::span<const Hash>> keys, const Likeness& likeness, std::size_t band)
      : keys_(keys), likeness_(likeness), band_(band) {}

  std::vector<Positions> pairs() && {
    add({{0, 0}, {keys_[kBefore].size(), keys_[kAfter].size()}}, true);
    return std::move(pairs_);
  }

 private:
  bool are_equal(std::size_t before, std::size_t after) const {
    return keys_[kBefore][before] == keys_[kAfter][after];
  }

  void add(Stretch stretch, bool may_anchor) {
    auto& [begin, end] = stretch;
    const auto shorter = [&] { return std::min(stretch.size(kBefore), stretch.size(kAfter)); };
    while (shorter() > 0 && are_equal(begin[kBefore], begin[kAfter]))
      pairs_.push_back({begin[kBefore]++, begin[kAfter]++});
    std::size_t equal_tail = 0;
    for (; shorter() > 0 && are_equal(end[kBefore] - 1, end[kAfter] - 1); ++equal_tail)
      end = {end[kBefore] - 1, end[kAfter] - 1};

    if (shorter() > band_ && may_anchor) {
      for (const Positions anchor : anchors_in(stretch)) {
        add({begin, anchor}, false);
        pairs_.push_back(anchor);
        begin = {anchor[kBefore] + 1, anchor[kAfter] + 1};
      }
      add(stretch, false);
    } else if (shorter() > 0) {
      BandedSearch(stretch, likeness_, band_).add_pairs_to(pairs_);
    }
    for (std::size_t i = 0; i < equal_tail; ++i)
      pairs_.push_back({end[kBefore] + i, end[kAfter] + i});
  }

  // One rare key may simply have moved. A run of keys that is unique has kept its place.
  std::vector<Positions> anchors_in(Stretch stretch) const {
    constexpr std::size_t kRun = 6;
    struct Seen {
      BothSides<std::size_t> count{};
      Positions at{};
    };
    std::unordered_map<Hash, Seen> runs;
    for (const std::size_t side : kSides) {
      for (std::size_t at = stretch.begin[side]; at + kRun <= stretch.end[side]; ++at) {
        Hash hash = 0;
        for (const Hash key : keys_[side].subspan(at, kRun)) hash = mix(hash, key);
        Seen& seen = runs[hash];
        ++seen.count[side];
        seen.at[side] = at;
      }
    }
    std::vector<Positions> unique;
    for (const auto& [hash, seen] : runs) {
      if (seen.count[kBefore] == 1 && seen.count[kAfter] == 1) unique.push_back(seen.at);
    }
    std::ranges::sort(unique);
    return longest_ordered(unique);
  }

  BothSides<std::span<const Hash>> keys_;
  const Likeness& likeness_;
  std::size_t band_;
  std::vector<Positions> pairs_;
};

// Any one of a row of equal elements may be the unpaired one. This moves such a gap next to a pair
// of unequal keys if it can get there, which makes one edit of two. `way` is -1 or 1.
void slide_gaps_to_edits(BothSides<std::span<const Hash>> keys, std::vector<Positions>& pairs,
                         std::ptrdiff_t way) {
  constexpr std::ptrdiff_t kFarthest = 16;
  const auto pair_at = [&](std::ptrdiff_t i) -> Positions& {
    return pairs[static_cast<std::size_t>(i)];
  };
  const auto is_edit = [&](std::ptrdiff_t i) {
    return keys[kBefore][pair_at(i)[kBefore]] != keys[kAfter][pair_at(i)[kAfter]];
  };
  for (std::ptrdiff_t next = 1; next < std::ssize(pairs); ++next) {
    const Positions gap = {pair_at(next)[kBefore] - pair_at(next - 1)[kBefore] - 1,
                           pair_at(next)[kAfter] - pair_at(next - 1)[kAfter] - 1};
    if ((gap[kBefore] == 0) == (gap[kAfter] == 0) || is_edit(next) || is_edit(next - 1)) continue;
    const std::size_t side = gap[kBefore] > 0 ? kBefore : kAfter;
    const auto across = [&](std::ptrdiff_t i) {
      return way < 0 ? pair_at(i)[side] + gap[side] : pair_at(i)[side] - gap[side];
    };
    const std::ptrdiff_t first = way < 0 ? next - 1 : next;
    const auto is_inside = [&](std::ptrdiff_t i) {
      return i >= 0 && i < std::ssize(pairs) && std::abs(i - first) <= kFarthest &&
             (i == first || std::ranges::all_of(kSides, [&](std::size_t of) {
                return pair_at(i - way)[of] + static_cast<std::size_t>(way) == pair_at(i)[of];
              }));
    };
    std::ptrdiff_t last = first;
    while (is_inside(last) && !is_edit(last) &&
           keys[side][across(last)] == keys[side][pair_at(last)[side]])
      last += way;
    if (!is_inside(last) || !is_edit(last)) continue;
    for (std::ptrdiff_t i = first; i != last; i += way) pair_at(i)[side] = across(i);
  }
}

}  // namespace

std::vector<Positions> align(BothSides<std::span<const Hash>> keys, const Likeness& likeness,
                             std::size_t band) {
  std::vector<Positions> pairs = Aligner(keys, likeness, band).pairs();
  for (const std::ptrdiff_t way : {-1, 1}) slide_gaps_to_edits(keys, pairs, way);
  return pairs;
}

}  // namespace warpsight
