#include "analysis/tables/row_names.h"

#include "analysis/names/short_name.h"
#include "analysis/overview/kernel_classes.h"

namespace warpsight {

RowNames::RowNames(const Timeline& timeline, GroupBy group_by) : timeline_(timeline) {
  own_.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols)
    own_.push_back(intern(symbol.kind, row_name(timeline.strings[symbol.name])));
  std::vector<NameOfKind> names;
  names.reserve(size());
  for (const NameId id : IdRange<NameId>{0, size()}) names.push_back({name(id), kind(id)});
  short_ = short_names(names);
  row_ = own_;
  if (group_by != GroupBy::Class) return;
  for (NameId& id : row_) {
    if (kind(id) != Kind::Kernel) continue;
    const std::string_view of_class = kernel_class(short_name(id), name(id), Kind::Kernel);
    id = intern(Kind::Kernel, of_class);
    if (index_of(id) == short_.size()) short_.emplace_back(of_class);
  }
}

NameId RowNames::intern(Kind kind, std::string_view name) {
  key_.assign(1, static_cast<char>(kind)).append(name);
  return id_at<NameId>(index_of(pool_.intern(key_)));
}

}  // namespace warpsight
