#include "storage/import/text/table/row.h"

#include "storage/import/text/values/words.h"

namespace warpsight::text {

std::vector<Attribute> Row::attributes(std::string_view keys) const {
  std::vector<Attribute> found;
  for (std::size_t i = 0; i < header.columns.size(); ++i) {
    const Column& column = header.columns[i];
    const bool wanted = column.key.empty() ? !column.title.empty() : is_one_of(column.key, keys);
    if (wanted && !is_missing(cells[i])) found.push_back({column.title, cells[i]});
  }
  return found;
}

}  // namespace warpsight::text
