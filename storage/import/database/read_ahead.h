#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "storage/import/database/record_reader.h"

namespace warpsight::sqlite {

// Hands out a table's batches in order, while other cores decode the next ones.
class ReadAhead {
 public:
  explicit ReadAhead(std::unique_ptr<RecordReader> reader);

  const RecordReader& reader() const { return *reader_; }
  std::size_t taken() const { return taken_; }
  // Swaps the next batch with `rows`, if there is one. Throws what reading it threw.
  bool next(RowBatch& rows);

 private:
  struct Slot {
    RowBatch rows;
    std::exception_ptr failure;
    bool is_ready = false;
  };

  bool has_work() const;
  void read_one(std::unique_lock<std::mutex>& lock);

  std::unique_ptr<RecordReader> reader_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::array<Slot, 8> slots_;
  std::size_t begun_ = 0;
  std::size_t taken_ = 0;
  std::vector<std::jthread> helpers_;  // Last, so that they end first.
};

}  // namespace warpsight::sqlite
