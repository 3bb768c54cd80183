#pragma once

#include <cstdint>

#include "storage/import/text/table/row.h"
#include "storage/model/diagnostics.h"

namespace warpsight::text {

// nvprof and nsys print no totals, but the "Time (%)" column of a whole list adds up to 100.
class Shares {
 public:
  void add(const Row& row);
  // Reports RowsCut if the rows so far fall short by more than rounding explains, and starts over.
  void check(Diagnostics& diagnostics);

 private:
  std::int64_t sum_ = 0;  // In thousandths of a percent.
  std::int64_t rows_ = 0;
  std::int64_t last_digit_ = 1000;  // The finest that any row uses.
  bool is_complete_ = true;
};

}  // namespace warpsight::text
