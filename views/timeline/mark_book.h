#pragma once

#include <algorithm>
#include <vector>

#include "storage/model/marks.h"

namespace warpsight {

// A run's marks as the user edits them, in time order.
class MarkBook {
 public:
  explicit MarkBook(std::vector<Mark> saved) : marks_(saved), saved_(std::move(saved)) {}

  const std::vector<Mark>& all() const { return marks_; }
  void add(const Mark& mark) { marks_.insert(std::ranges::upper_bound(marks_, mark), mark); }
  void remove(const Mark& mark) {
    if (const auto found = std::ranges::find(marks_, mark); found != marks_.end())
      marks_.erase(found);
  }

  bool has_unsaved_changes() const { return marks_ != saved_; }
  // A save takes time, so what it wrote need not be what is here now.
  void note_saved(std::vector<Mark> written) { saved_ = std::move(written); }

 private:
  std::vector<Mark> marks_;
  std::vector<Mark> saved_;
};

}  // namespace warpsight
