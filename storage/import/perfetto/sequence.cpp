#include "storage/import/perfetto/sequence.h"

#include <algorithm>

namespace warpsight::perfetto {
namespace {

constexpr std::uint64_t kBootClock = 6;

std::uint64_t interned_key(Interned table, std::uint64_t id) {
  return id ^ std::uint64_t{static_cast<std::uint32_t>(table)} << 53;
}

}  // namespace

using protobuf::Field;
using protobuf::field_of;
using protobuf::for_each_field;

void Sequence::clear() {
  texts_ = {};
  if (forms.size() > 0) forms.clear();
  default_track = 0;
  default_clock = 0;
}

void Sequence::intern(std::string_view interned_data) {
  enum { kId = 1, kName, kDemangledName };
  for_each_field(interned_data, [this](const Field& entry) {
    using enum Interned;
    const auto table = static_cast<Interned>(entry.number);
    if (table != Categories && table != EventNames && table != AnnotationNames &&
        table != GpuSpecifications && table != AnnotationStrings && table != Kernels &&
        table != LaunchArgNames)
      return;
    std::string_view name = table == Kernels ? field_of(entry.bytes, kDemangledName).bytes : "";
    if (name.empty()) name = field_of(entry.bytes, kName).bytes;
    const auto [known, is_new] =
        texts_.try_emplace(interned_key(table, field_of(entry.bytes, kId).value), name);
    if (is_new || known->second == name) return;
    known->second = name;
    forms.clear();
  });
}

void Sequence::set_defaults(std::string_view packet_defaults) {
  enum { kTrackEventDefaults = 11, kTrack = 11, kClock = 58 };
  default_clock = field_of(packet_defaults, kClock).value;
  default_track = field_of(field_of(packet_defaults, kTrackEventDefaults).bytes, kTrack).value;
}

std::optional<std::string_view> Sequence::text(Interned table, std::uint64_t id) const {
  const auto found = texts_.find(interned_key(table, id));
  if (found == texts_.end()) return std::nullopt;
  return found->second;
}

// The clocks from 64 to 127 are each writer's own.
Clocks::Key Clocks::key_of(std::uint64_t clock, std::uint64_t sequence) {
  return {clock == 0 ? kBootClock : clock, clock >= 64 && clock < 128 ? sequence : 0};
}

void Clocks::read_snapshot(std::string_view snapshot, std::uint64_t sequence) {
  enum { kClocks = 1, kPrimary };
  enum { kId = 1, kTime, kIsIncremental, kUnit };
  std::map<Key, Clock> readings;
  for_each_field(snapshot, [&](const Field& field) {
    if (field.number != kClocks) return;
    readings[key_of(field_of(field.bytes, kId).value, sequence)] = {
        .unit = std::max<std::uint64_t>(1, field_of(field.bytes, kUnit).value),
        .is_incremental = field_of(field.bytes, kIsIncremental).value != 0,
        .last = field_of(field.bytes, kTime).value};
  });
  if (readings.empty()) return;
  if (!main_) {
    const Key primary = key_of(field_of(snapshot, kPrimary).value, sequence);
    main_ = (readings.contains(primary) ? primary : readings.begin()->first).first;
  }
  // The main clock's reading, or else what another clock that is known says that it is.
  std::optional<std::uint64_t> now;
  for (const auto& [key, reading] : readings) {
    const auto known = clocks_.find(key);
    if (key.first == main_) now = reading.last * reading.unit;
    if (!now && known != clocks_.end() && key.first < 64)
      now = reading.last * reading.unit + known->second.offset;
  }
  if (!now) return;
  for (auto& [key, reading] : readings) {
    reading.offset = *now - reading.last * reading.unit;
    clocks_[key] = reading;
  }
}

MaybeNanos Clocks::convert(std::uint64_t clock, std::uint64_t sequence, std::uint64_t time) {
  const Key key = key_of(clock, sequence);
  if (const auto known = clocks_.find(key); known != clocks_.end()) {
    Clock& reading = known->second;
    if (reading.is_incremental) time = reading.last += time;
    time = time * reading.unit + reading.offset;
  } else if (key.first >= 64 || main_.value_or(key.first) != key.first) {
    return std::nullopt;
  } else {
    main_ = key.first;
  }
  return is_time(static_cast<Nanos>(time)) ? MaybeNanos(static_cast<Nanos>(time)) : std::nullopt;
}

}  // namespace warpsight::perfetto
