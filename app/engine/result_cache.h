#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <typeindex>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// Keeps derived results, so that each is computed once, by the first thread that asks for it.
// A result is known by its type and its Key.
class ResultCache {
 public:
  struct Key {
    std::vector<RunPtr> runs;
    std::string options;

    auto operator<=>(const Key&) const = default;
  };

  // Beyond `most` results, the one that was asked for longest ago is dropped.
  explicit ResultCache(std::size_t most = SIZE_MAX) : most_(most) {}

  // `make` returns a shared pointer to a T. Other threads that ask meanwhile wait, and throw
  // Cancelled if their own `stop` fires. If `make` throws, the next to ask calls its own.
  template <class T, class Make>
  std::shared_ptr<const T> get(const Key& key, const std::stop_token& stop, const Make& make) {
    return std::static_pointer_cast<const T>(get_any(typeid(T), key, stop, make));
  }
  // Null unless the result is there. It never waits for one.
  template <class T>
  std::shared_ptr<const T> ready(const Key& key = {}) {
    return std::static_pointer_cast<const T>(ready_any(typeid(T), key));
  }
  // Drops every result whose key holds one of `runs`.
  void forget(const std::vector<RunPtr>& runs);

 private:
  using Any = std::shared_ptr<const void>;
  struct Entry {
    Any result;
    std::uint64_t last_asked = 0;
    bool is_being_made = false;
  };

  Any get_any(std::type_index type, const Key& key, const std::stop_token& stop,
              const std::function<Any()>& make);
  Any ready_any(std::type_index type, const Key& key);

  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable_any made_;
  std::map<std::pair<std::type_index, Key>, std::shared_ptr<Entry>> entries_;
  std::uint64_t times_asked_ = 0;
};

}  // namespace warpsight
