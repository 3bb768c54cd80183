#include "analysis/tables/row_names.h"

#include <map>
#include <utility>

#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "analysis/names/step_marks.h"

namespace warpsight {

RowNames::RowNames(const Timeline& timeline, GroupBy group_by) : timeline_(timeline) {
  // The names with one text form a list, which is as long as they have kinds. Steps come last.
  std::vector<NameId> first_with_text(timeline.strings.size() + 1, kNoName);
  std::vector<NameId> next_with_text;
  own_.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view text = row_name(timeline.strings[symbol.name]);
    NameId& first =
        text == kAnyProfilerStep ? first_with_text.back() : first_with_text[index_of(symbol.name)];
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
  if (group_by == GroupBy::Class) join_by_class();
}

NameId RowNames::add(std::string_view name, Kind kind) {
  names_.push_back({name, kind});
  short_.push_back(warpsight::short_name(name, kind));
  return id_at<NameId>(size() - 1);
}

void RowNames::join_by_class() {
  const IdRange<NameId> own_names{0, size()};
  std::vector<std::string_view> ops = {""};  // One of each class.
  std::map<std::string_view, std::uint8_t> op_classes = {{"", 0}};
  for (const NameId id : own_names) {
    const auto [entry, is_new] = op_classes.try_emplace(
        owns_work(kind(id)) ? class_of_op(name(id)) : "", static_cast<std::uint8_t>(ops.size()));
    if (is_new) ops.push_back(name(id));
    op_class_.push_back(entry->second);
  }
  std::map<std::string_view, NameId> classes;
  const auto row_of = [&](NameId id, std::string_view op) {
    if (kind(id) != Kind::Kernel) return id;
    const auto [entry, is_new] = classes.try_emplace(
        kernel_class(short_name(id), name(id), Kind::Kernel, op), id_at<NameId>(size()));
    if (is_new) {
      names_.push_back({entry->first, Kind::Kernel});
      short_.emplace_back(entry->first);
    }
    return entry->second;
  };
  for (const std::string_view op : ops) {
    std::vector<NameId>& rows = rows_.emplace_back();
    for (const NameId id : own_names) rows.push_back(row_of(id, op));
  }
}

}  // namespace warpsight
