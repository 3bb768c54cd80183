#include "app/engine/result_cache.h"

#include <algorithm>
#include <exception>
#include <set>

#include "base/progress.h"

namespace warpsight {

ResultCache::Any ResultCache::get_any(std::type_index type, const Key& key,
                                      const std::stop_token& stop,
                                      const std::function<Any()>& make) {
  std::shared_ptr<Entry> oldest;  // Freed after the lock is released, since it may be large.
  std::unique_lock lock(mutex_);
  auto found = entries_.find({type, key});
  if (found == entries_.end()) {
    throw_if_stopped(stop);  // Work on runs that were closed must not bring their key back.
    found = entries_.emplace(std::pair(type, key), std::make_shared<Entry>()).first;
  }
  const std::shared_ptr<Entry> entry = found->second;
  entry->last_asked = ++times_asked_;
  if (entries_.size() > most_) {
    const auto last_asked = [](const auto& each) { return each.second->last_asked; };
    oldest = entries_.extract(std::ranges::min_element(entries_, {}, last_asked)).mapped();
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
  const auto found = entries_.find({type, key});
  return found == entries_.end() ? nullptr : found->second->result;
}

void ResultCache::forget(const std::vector<RunPtr>& runs) {
  const std::set<RunPtr> closed(runs.begin(), runs.end());
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&closed](const auto& entry) {
    return std::ranges::any_of(entry.first.second.runs,
                               [&](const RunPtr& run) { return closed.contains(run); });
  });
}

}  // namespace warpsight
