#include "storage/model/typed_args.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "base/text.h"

namespace warpsight {
namespace {

void read_field(std::string text, const ArgField::Member& member) {
  if (const auto* integer = std::get_if<MaybeInteger*>(&member)) {
    **integer = whole_number(text);
  } else if (const auto* integers = std::get_if<IntegerList*>(&member)) {
    **integers = integer_list(text);
  } else if (const auto* list = std::get_if<JsonList*>(&member)) {
    (*list)->text = std::move(text);
  } else {
    *std::get<std::string*>(member) = std::move(text);
  }
}

void write_field(ArgsWriter& writer, const ArgField& field) {
  if (const auto* integer = std::get_if<MaybeInteger*>(&field.member)) {
    const MaybeInteger value = **integer;
    if (value && field.storage == ArgField::kId) writer.id(field.key, *value);
    if (value && field.storage == ArgField::kShared) writer.number(field.key, *value);
  } else if (const auto* integers = std::get_if<IntegerList*>(&field.member)) {
    if (!(*integers)->empty())
      writer.json(field.key, fmt::format("[{}]", fmt::join(**integers, ", ")));
  } else if (const auto* list = std::get_if<JsonList*>(&field.member)) {
    if (!(*list)->text.empty()) writer.json(field.key, (*list)->text);
  } else if (const std::string& text = *std::get<std::string*>(field.member); !text.empty()) {
    writer.text(field.key, text);
  }
}

}  // namespace

std::string JsonList::item(std::size_t at) const {
  if (json_value_length(text) != text.size()) return {};
  const std::vector<JsonMember> items = json_members(text);
  return at < items.size() ? json_unquote(items[at].json) : "";
}

IntegerList InputArgs::shape(std::size_t input) const {
  IntegerList sizes = integer_list(shapes.item(input));
  if (std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; })) sizes.clear();
  return sizes;
}

MaybeInteger whole_number(std::string_view json) {
  if (json.size() > 1 && json.starts_with('"') && json.ends_with('"'))
    json = json.substr(1, json.size() - 2);
  return parse_integer(without_zero_fraction(json));
}

IntegerList integer_list(std::string_view json) {
  IntegerList numbers;
  if (!json.starts_with('[') || json_value_length(json) != json.size()) return numbers;
  for (const JsonMember& element : json_members(json)) {
    const MaybeInteger number = whole_number(element.json);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

void read_fields(std::string_view json_object, std::span<const ArgField> fields) {
  const std::vector<JsonMember> members = json_members(json_object);
  for (const ArgField& field : fields) {
    if (auto text = find_member(members, field.key)) read_field(std::move(*text), field.member);
  }
}

void write_fields(ArgsWriter& writer, std::span<const ArgField> fields) {
  for (const ArgField& field : fields) write_field(writer, field);
}

OwnMembers read_shared_fields(const ArgsStore& store, ArgSetId set,
                              std::span<const ArgField> fields) {
  // The set is read with a mark in place of each own value, and the marks show where each belongs.
  // No real size or id is that far below zero.
  constexpr std::int64_t kFirstMark = INT64_MIN + 0x5EED;
  Arguments marked{set};
  while (!marked.own.full()) marked.own.push_back(kFirstMark + std::ssize(marked.own.span()));
  read_fields(store.json(marked), fields);
  OwnMembers own{};
  for (const ArgField& field : fields) {
    const auto* integer = std::get_if<MaybeInteger*>(&field.member);
    for (std::size_t i = 0; integer != nullptr && i < kMaxOwnValues; ++i) {
      if (**integer == marked.own.values[i]) own[i] = *integer;
    }
  }
  return own;
}

}  // namespace warpsight
