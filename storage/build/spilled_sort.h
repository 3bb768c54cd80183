#pragma once

#include <algorithm>
#include <vector>

#include "base/merge_runs.h"
#include "storage/model/spilled_column.h"

namespace warpsight {

// A stable sort of more values than fit in memory. It sorts them piece by piece, and then merges
// the pieces.
template <class T, class Less>
class SpilledSort {
 public:
  SpilledSort(Scratch& scratch, Less less)
      : scratch_(scratch),
        less_(less),
        piece_size_(std::max<std::size_t>(scratch.limits().piece_bytes / sizeof(T), 1)) {}

  void add(const T& value) {
    if (piece_.size() == piece_.capacity())
      piece_.reserve(std::min(piece_size_, 2 * piece_.size() + 1));
    piece_.push_back(value);
    if (piece_.size() == piece_size_) spill_piece();
  }

  // Calls `take` with each value, in order.
  template <class Take>
  void finish(const Take& take) && {
    spill_piece();
    piece_ = std::vector<T>();
    const auto is_later = [this](const Head& a, const Head& b) {
      return a.piece < b.piece ? less_(b.value, a.value) : !less_(a.value, b.value);
    };
    std::vector<Head> heap;
    heap.reserve(pieces_.size());
    for (std::size_t i = 0; i < pieces_.size(); ++i) heap.push_back({pieces_[i].take(0), i, 0});
    std::ranges::make_heap(heap, is_later);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, is_later);
      Head& head = heap.back();
      SpilledList<T>& piece = pieces_[head.piece];
      // Pieces seldom interleave, so most values need no work on the heap.
      do {
        take(head.value);
        if (++head.index < piece.size()) head.value = piece.take(head.index);
      } while (head.index < piece.size() && (heap.size() == 1 || is_later(heap.front(), head)));
      if (head.index < piece.size()) {
        std::ranges::push_heap(heap, is_later);
      } else {
        piece.shorten_to(0);
        heap.pop_back();
      }
    }
  }

 private:
  struct Head {
    T value;
    std::size_t piece = 0;
    std::size_t index = 0;
  };

  void spill_piece() {
    if (piece_.empty()) return;
    sort_by_merging_runs(piece_.begin(), piece_.end(), less_);
    SpilledList<T>& spilled = pieces_.emplace_back(scratch_);
    for (const T& value : piece_) spilled.push_back(value);
    piece_.clear();
  }

  Scratch& scratch_;
  Less less_;
  std::size_t piece_size_;
  std::vector<T> piece_;
  std::vector<SpilledList<T>> pieces_;
};

template <class T, class Less>
void sort_list(SpilledList<T>& list, Less less) {
  SpilledSort<T, Less> sort(list.scratch(), less);
  for (std::size_t i = 0; i < list.size(); ++i) sort.add(list.take(i));
  list.shorten_to(0);
  std::move(sort).finish([&list](const T& value) { list.push_back(value); });
}

}  // namespace warpsight
