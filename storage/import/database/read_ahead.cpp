#include "storage/import/database/read_ahead.h"

#include <system_error>

#include "base/parallel.h"

namespace warpsight::sqlite {

ReadAhead::ReadAhead(std::unique_ptr<RecordReader> reader) : reader_(std::move(reader)) {
  // More would only wait for the one thread that takes the rows.
  constexpr std::size_t kMostThreads = 4;
  const std::size_t threads = std::min({core_count(), kMostThreads, reader_->batch_count()});
  try {
    while (helpers_.size() + 1 < threads) {
      helpers_.emplace_back([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [this] { return has_work(); }) && !stop.stop_requested())
          read_one(lock);
      });
    }
  } catch (const std::system_error&) {
    helpers_.shrink_to_fit();  // At a limit on threads, next() does all the work.
  }
}

bool ReadAhead::next(RowBatch& rows) {
  std::unique_lock lock(mutex_);
  if (taken_ == reader_->batch_count()) return false;
  Slot& slot = slots_[taken_ % slots_.size()];
  while (!slot.is_ready) has_work() ? read_one(lock) : changed_.wait(lock);
  if (slot.failure) std::rethrow_exception(slot.failure);
  std::swap(rows, slot.rows);
  slot.is_ready = false;
  ++taken_;
  changed_.notify_all();
  return true;
}

bool ReadAhead::has_work() const {
  return begun_ < std::min(reader_->batch_count(), taken_ + slots_.size());
}

void ReadAhead::read_one(std::unique_lock<std::mutex>& lock) {
  const std::size_t batch = begun_++;
  Slot& slot = slots_[batch % slots_.size()];
  lock.unlock();
  try {
    reader_->read(batch, slot.rows);
  } catch (...) {
    slot.failure = std::current_exception();
  }
  lock.lock();
  slot.is_ready = true;
  changed_.notify_all();
}

}  // namespace warpsight::sqlite
