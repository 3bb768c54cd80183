#pragma once

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/scratch.h"

namespace warpsight {

// A Column whose values are in a Scratch. It is quick while each access is near a recent one.
template <class Id, class T>
class SpilledColumn {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // Stands for a T&, which any other access could leave dangling.
  class Reference {
   public:
    Reference(SpilledColumn& column, std::size_t index) : column_(column), index_(index) {}
    Reference(const Reference&) = delete;
    Reference& operator=(const Reference&) = delete;
    Reference& operator=(const T& value) {
      column_.set(index_, value);
      return *this;
    }
    operator T() const { return column_.get(index_); }

   private:
    SpilledColumn& column_;
    std::size_t index_;
  };

  struct Iterator {
    const SpilledColumn* column;
    std::size_t index;
    T operator*() const { return column->get(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit SpilledColumn(Scratch& scratch) : scratch_(&scratch) {}
  SpilledColumn(Scratch& scratch, std::size_t size, const T& value) : SpilledColumn(scratch) {
    while (size_ < size) push_back(value);
  }
  SpilledColumn(SpilledColumn&& other) noexcept : scratch_(other.scratch_) { swap(other); }
  SpilledColumn& operator=(SpilledColumn other) noexcept {
    swap(other);
    return *this;
  }
  ~SpilledColumn() { shorten_to(0); }

  Reference operator[](Id id) { return {*this, static_cast<std::size_t>(id)}; }
  T operator[](Id id) const { return get(static_cast<std::size_t>(id)); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size_}; }
  Scratch& scratch() const { return *scratch_; }

  void push_back(const T& value) {
    if (size_ % kPerPage == 0) pages_.push_back(scratch_->allocate());
    set(size_++, value);
  }
  void shorten_to(std::size_t size) noexcept {
    if (size >= size_) return;
    size_ = size;
    for (; pages_.size() > (size + kPerPage - 1) / kPerPage; pages_.pop_back()) {
      if (pages_.size() > taken_pages_) scratch_->release(pages_.back());
    }
    if (size == 0) taken_pages_ = 0;
  }

  // For the last reading, which must go through all values in order. It frees the pages behind it,
  // so that a copy needs no more room than the original.
  T take(Id id) {
    const auto index = static_cast<std::size_t>(id);
    const T value = get(index);
    if ((index + 1) % kPerPage == 0) scratch_->release(pages_[taken_pages_++]);
    return value;
  }

 private:
  static constexpr std::size_t kPerPage = Scratch::kPageSize / sizeof(T);

  T get(std::size_t index) const {
    T value;
    std::memcpy(&value, scratch_->read(pages_[index / kPerPage]) + index % kPerPage * sizeof(T),
                sizeof(T));
    return value;
  }
  void set(std::size_t index, const T& value) {
    std::memcpy(scratch_->write(pages_[index / kPerPage]) + index % kPerPage * sizeof(T), &value,
                sizeof(T));
  }
  void swap(SpilledColumn& other) noexcept {
    std::swap(scratch_, other.scratch_);
    std::swap(pages_, other.pages_);
    std::swap(size_, other.size_);
    std::swap(taken_pages_, other.taken_pages_);
  }

  Scratch* scratch_;
  std::vector<Scratch::PageId> pages_;
  std::size_t size_ = 0;
  std::size_t taken_pages_ = 0;
};

template <class T>
using SpilledList = SpilledColumn<std::size_t, T>;

}  // namespace warpsight
