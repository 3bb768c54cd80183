#pragma once

#include <string>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight {

// Times by run and by something else.
struct HeatMap {
  struct Row {
    std::size_t run = 0;
    std::string label;
    std::vector<MaybeNanos> values;  // One for each column.
  };

  std::string title;
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

}  // namespace warpsight
