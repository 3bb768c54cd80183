#include "app/engine/result_cache.h"

#include <algorithm>
#include <exception>

#include "base/progress.h"

namespace warpsight {

ResultCache::Entries::iterator ResultCache::find(std::type_index type, const Key& key) {
  return std::ranges::find_if(
      entries_, [&](const auto& entry) { return entry->type == type && entry->key == key; });
}

ResultCache::Any ResultCache::get_any(std::type_index type, const Key& key,
                                      const std::stop_token& stop,
                                      const std::function<Any()>& make) {
  std::shared_ptr<Entry> oldest;  // Freed after the lock is released, since it may be large.
  std::unique_lock lock(mutex_);
  if (const auto found = find(type, key); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    throw_if_stopped(stop);  // Work on runs that were closed must not bring their key back.
    entries_.push_front(std::make_shared<Entry>(Entry{type, key}));
  }
  const std::shared_ptr<Entry> entry = entries_.front();
  if (entries_.size() > most_) {
    oldest = std::move(entries_.back());
    entries_.pop_back();
  }
  if (!made_.wait(lock, stop, [&entry] { return !entry->is_being_made; })) throw Cancelled();
  if (entry->result) return entry->result;

  entry->is_being_made = true;
  lock.unlock();
  Any result;
  std::exception_ptr failure;
  try {
    result = make();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  entry->result = result;
  entry->is_being_made = false;
  made_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return result;
}

ResultCache::Any ResultCache::ready_any(std::type_index type, const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = find(type, key);
  return found == entries_.end() ? nullptr : (*found)->result;
}

void ResultCache::forget(const RunPtr& run) {
  const std::scoped_lock lock(mutex_);
  entries_.remove_if(
      [&run](const auto& entry) { return std::ranges::count(entry->key.runs, run) > 0; });
}

}  // namespace warpsight
