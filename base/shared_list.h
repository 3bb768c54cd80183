#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <vector>

namespace warpsight {

// A list of large values that other lists may hold too. It reads like a vector of them, but a copy
// of it has the same values, and a change to one of those shows in every list.
template <class T>
class SharedList {
  using Pointers = std::vector<std::shared_ptr<T>>;

  template <class Value>
  struct Iterator {
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    typename Pointers::const_iterator at;

    Value& operator*() const { return **at; }
    Value* operator->() const { return at->get(); }
    Iterator& operator++() { return ++at, *this; }
    Iterator operator++(int) { return {at++}; }
    bool operator==(const Iterator&) const = default;
  };

 public:
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  Iterator<T> begin() { return {values_.begin()}; }
  Iterator<T> end() { return {values_.end()}; }
  Iterator<const T> begin() const { return {values_.begin()}; }
  Iterator<const T> end() const { return {values_.end()}; }
  const T& operator[](std::size_t index) const { return *values_[index]; }
  const T& at(std::size_t index) const { return *values_.at(index); }

  T& push_back(T value) { return *values_.emplace_back(std::make_shared<T>(std::move(value))); }
  void share(std::shared_ptr<T> value) { values_.push_back(std::move(value)); }
  void share(const SharedList& list) {
    values_.insert(values_.end(), list.values_.begin(), list.values_.end());
  }

  template <class Test>
  void erase_if(const Test& test) {
    std::erase_if(values_, [&](const std::shared_ptr<T>& value) { return test(*value); });
  }
  template <class Test>
  SharedList where(const Test& test) const {
    SharedList chosen = *this;
    chosen.erase_if([&](const T& value) { return !test(value); });
    return chosen;
  }
  template <class Order, class KeyOf>
  void stable_sort(Order order, const KeyOf& key_of) {
    std::ranges::stable_sort(values_, order,
                             [&](const std::shared_ptr<T>& value) { return key_of(*value); });
  }

 private:
  Pointers values_;
};

}  // namespace warpsight
