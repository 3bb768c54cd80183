#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace warpsight {

// An array of plain values, indexed by a typed id.
//
// Unlike std::vector it grows with realloc, which moves large blocks by remapping their pages.
// Touching new memory is the main cost of loading, and this touches each page once.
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
  ~Column() { std::free(values_); }

  T& operator[](Id id) { return values_[static_cast<std::size_t>(id)]; }
  const T& operator[](Id id) const { return values_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return values_; }
  T* end() { return values_ + size_; }
  const T* begin() const { return values_; }
  const T* end() const { return values_ + size_; }

  void push_back(T value) {
    if (size_ == capacity_) reserve(size_ * 2 + 64);
    values_[size_++] = value;
  }
  void append(std::span<const T> values) {
    if (size_ + values.size() > capacity_) reserve((size_ + values.size()) * 2);
    std::copy(values.begin(), values.end(), end());
    size_ += values.size();
  }

  bool operator==(const Column& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    void* grown = std::realloc(values_, capacity * sizeof(T));
    if (grown == nullptr) throw std::bad_alloc();
    values_ = static_cast<T*>(grown);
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
