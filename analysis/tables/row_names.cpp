#include "analysis/tables/row_names.h"

#include <map>
#include <utility>

#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"

namespace warpsight {

RowNames::RowNames(const Timeline& timeline, GroupBy group_by) : timeline_(timeline) {
  // The names with one text form a list, which is as long as they have kinds. Steps come last.
  std::vector<NameId> first_with_text(timeline.strings.size() + 1, kNoName);
  std::vector<NameId> next_with_text;
  const std::string_view step = row_name("ProfilerStep#0");
  own_.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view text = row_name(timeline.strings[symbol.name]);
    NameId& first = text == step ? first_with_text.back() : first_with_text[index_of(symbol.name)];
    NameId id = first;
    while (id != kNoName && kind(id) != symbol.kind) id = next_with_text[index_of(id)];
    if (id == kNoName) {
      id = id_at<NameId>(names_.size());
      names_.push_back({text, symbol.kind});
      next_with_text.push_back(std::exchange(first, id));
    }
    own_.push_back(id);
  }
  short_ = short_names(names_);
  row_ = own_;
  if (group_by == GroupBy::Class) join_by_class();
}

void RowNames::join_by_class() {
  std::map<std::string_view, NameId> classes;
  for (NameId& id : row_) {
    if (kind(id) != Kind::Kernel) continue;
    const auto [entry, is_new] = classes.try_emplace(
        kernel_class(short_name(id), name(id), Kind::Kernel), id_at<NameId>(size()));
    id = entry->second;
    if (!is_new) continue;
    names_.push_back({entry->first, Kind::Kernel});
    short_.emplace_back(entry->first);
  }
}

}  // namespace warpsight
