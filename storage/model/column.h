#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"

namespace warpsight {

// An array of plain values, indexed by a typed id.
//
// Unlike std::vector it grows in place, so that each page is touched once.
template <class Id, class T>
class Column {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Column() = default;
  // The values are left unset.
  explicit Column(std::size_t size) : size_(size) { reserve(size); }
  Column(std::size_t size, T value) : Column(size) { std::fill(begin(), end(), value); }
  Column(const Column& other) : Column(other.size_) {
    std::copy(other.begin(), other.end(), begin());
  }
  Column(Column&& other) noexcept { swap(other); }
  Column& operator=(Column other) noexcept {
    swap(other);
    return *this;
  }
  ~Column() { free_block(values_, capacity_ * sizeof(T)); }

  T& operator[](Id id) { return values_[static_cast<std::size_t>(id)]; }
  const T& operator[](Id id) const { return values_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return values_; }
  T* end() { return values_ + size_; }
  const T* begin() const { return values_; }
  const T* end() const { return values_ + size_; }

  void push_back(T value) {
    if (size_ == capacity_) reserve(with_room(size_));
    values_[size_++] = value;
  }
  void append(std::span<const T> values) {
    if (size_ + values.size() > capacity_) reserve(with_room(size_ + values.size()));
    std::copy(values.begin(), values.end(), end());
    size_ += values.size();
  }
  void shorten_to(std::size_t size) { size_ = std::min(size_, size); }

  bool operator==(const Column& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  // Growing is cheap, and unused room counts against "ulimit -v".
  static std::size_t with_room(std::size_t size) { return size + size / 4 + 64; }
  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    values_ = static_cast<T*>(grow_block(values_, capacity_ * sizeof(T), capacity * sizeof(T)));
    capacity_ = capacity;
  }
  void swap(Column& other) noexcept {
    std::swap(values_, other.values_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* values_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace warpsight
