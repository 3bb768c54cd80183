#include "storage/import/xplane/plane.h"

#include "storage/import/protobuf/event_key.h"

namespace warpsight::xplane {

using protobuf::Field;
using protobuf::field_of;
using protobuf::for_each_field;

Line::Line(std::string_view message) {
  enum { kId = 1, kName, kTimestamp, kDisplayName = 11 };
  for_each_field(message, [this](const Field& field) {
    if (field.number == kId) id = field.integer();
    if (field.number == kTimestamp) start_ns = field.integer();
    if (field.number == kName || (field.number == kDisplayName && name.empty())) name = field.bytes;
  });
}

Plane::Plane(std::string_view message) {
  enum { kName = 2, kLines, kEventMetadata, kStatMetadata, kStats };
  enum { kKey = 1, kValue };  // Of a map's entry.
  enum { kDisplayName = 4, kEventStats };
  for_each_field(message, [this](const Field& field) {
    if (field.number == kName) name = field.bytes;
    if (field.number == kLines) lines.push_back(field.bytes);
    if (field.number == kStats) stats.emplace_back(field.bytes);
    if (field.number != kEventMetadata && field.number != kStatMetadata) return;
    const std::uint64_t key = field_of(field.bytes, kKey).value;
    const std::string_view entry = field_of(field.bytes, kValue).bytes;
    if (field.number == kStatMetadata) {
      stat_names[key] = field_of(entry, kName).bytes;
      return;
    }
    EventMetadata& metadata = events[key];
    for_each_field(entry, [&metadata](const Field& member) {
      if (member.number == kName) metadata.name = member.bytes;
      if (member.number == kDisplayName) metadata.display_name = member.bytes;
      if (member.number == kEventStats) metadata.stats.emplace_back(member.bytes);
    });
  });
}

std::string_view Plane::stat_name(std::uint64_t number) const {
  const auto found = stat_names.find(number);
  return found == stat_names.end() ? "(no name)" : found->second;
}

std::string_view Plane::text(const Stat& stat) const {
  return stat.value.number == Stat::kReference ? stat_name(stat.value.value) : stat.value.bytes;
}

std::string Plane::json(const Stat& stat) const {
  switch (stat.value.number) {
    case Stat::kDouble:
      return protobuf::json_number(stat.value.real());
    case Stat::kUnsigned:
      return std::to_string(stat.value.value);
    case Stat::kSigned:
      return std::to_string(stat.value.integer());
    case Stat::kBytes:
      return fmt::format("\"({} bytes, not read)\"", stat.value.bytes.size());
    default:
      return protobuf::json_text(text(stat));
  }
}

const Stat* Plane::find(const std::vector<Stat>& among, std::string_view wanted) const {
  for (const Stat& stat : among) {
    if (stat_name(stat.name) == wanted) return &stat;
  }
  return nullptr;
}

}  // namespace warpsight::xplane
