#include "storage/import/perfetto/annotations.h"

#include "storage/import/chrome/json_repair.h"
#include "storage/import/protobuf/event_key.h"

namespace warpsight::perfetto {
namespace {

enum AnnotationField {
  kAnnotationNameId = 1,
  kBool,
  kUnsigned,
  kSigned,
  kDouble,
  kString,
  kPointer,
  kNested,
  kLegacyJson,
  kAnnotationName,
  kEntries,
  kItems,
  kProto = 14,
  kStringId = 17,
};

constexpr int kDeepestAnnotation = 64;

}  // namespace

[[gnu::flatten]] Annotation::Annotation(std::string_view message, const Sequence& sequence)
    : bytes(message) {
  protobuf::for_each_field(message, [&](const protobuf::Field& field) {
    if (field.number == kAnnotationNameId) {
      name = sequence.text(Interned::AnnotationNames, field.value).value_or("(no name)");
    } else if (field.number == kAnnotationName) {
      name = field.bytes;
    } else if (field.number == kSigned || (field.number == kUnsigned && field.integer() >= 0)) {
      integer = field.integer();
    } else if (field.number == kString) {
      text = field.bytes;
    } else if (field.number == kStringId) {
      text = sequence.text(Interned::AnnotationStrings, field.value).value_or("");
    }
  });
}

std::string Annotation::json(const Sequence& sequence, int depth) const {
  if (integer) return std::to_string(*integer);
  if (depth == kDeepestAnnotation) return "\"(nested too deeply, not read)\"";
  std::string value = "[]";  // An empty list has no field at all.
  std::string entries;
  std::string items;
  protobuf::for_each_field(bytes, [&](const protobuf::Field& field) {
    if (field.number == kBool) value = field.value != 0 ? "true" : "false";
    if (field.number == kUnsigned) value = std::to_string(field.value);
    if (field.number == kDouble) value = protobuf::json_number(field.real());
    if (field.number == kPointer) value = fmt::format("\"{:#x}\"", field.value);
    if (field.number == kString || field.number == kStringId) value = protobuf::json_text(text);
    if (field.number == kNested || field.number == kProto)
      value = fmt::format("\"({} bytes, not read)\"", field.bytes.size());
    if (field.number == kLegacyJson)
      value = chrome::is_valid_json(field.bytes) ? chrome::without_blanks(field.bytes)
                                                 : protobuf::json_text(field.bytes);
    if (field.number != kEntries && field.number != kItems) return;
    const Annotation inner(field.bytes, sequence);
    std::string& list = field.number == kEntries ? entries : items;
    if (!list.empty()) list += ',';
    if (field.number == kEntries) list += protobuf::json_text(inner.name) + ':';
    list += inner.json(sequence, depth + 1);
  });
  if (!entries.empty()) return '{' + entries + '}';
  return items.empty() ? value : '[' + items + ']';
}

}  // namespace warpsight::perfetto
