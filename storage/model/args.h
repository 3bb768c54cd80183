#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_members.h"
#include "storage/model/column.h"
#include "storage/model/ids.h"
#include "storage/model/string_pool.h"

namespace warpsight {

inline constexpr std::size_t kMaxOwnValues = 6;

// The integers that differ from one event to the next, such as its correlation id.
struct OwnValues {
  std::array<std::int64_t, kMaxOwnValues> values;
  std::size_t count = 0;

  bool full() const { return count == kMaxOwnValues; }
  void push_back(std::int64_t value) { values[count++] = value; }
  std::span<const std::int64_t> span() const { return {values.data(), count}; }
};

// One event's arguments before they are added to a store, of which `set` is a set.
struct Arguments {
  ArgSetId set = kEmptyArgSet;
  OwnValues own{};
};

// The arguments of all events of a timeline.
//
// Thousands of events have the same arguments but for a few ids. So they share an argument set: a
// JSON object with "%d" in place of each id, and "%%" for a percent sign. An event stores the set's
// number and its own values as varints, in about ten bytes. SQLite's printf() reads the same
// notation, which is how the saved file's views give each event its JSON.
class ArgsStore {
 public:
  ArgsStore();

  ArgSetId intern_set(std::string_view pattern) {
    return id_at<ArgSetId>(index_of(sets_.intern(pattern)));
  }
  ArgsId add(ArgSetId set, std::span<const std::int64_t> own_values);

  // Takes over what was added to `other` with this store's sets. Returns how far the ids have
  // moved.
  std::size_t append(const ArgsStore& other);

  ArgSetId set_of(ArgsId args) const;
  OwnValues own_values(ArgsId args) const;
  std::string_view pattern(ArgSetId set) const { return sets_[id_at<StringId>(index_of(set))]; }
  std::size_t set_count() const { return sets_.size(); }

  std::string json(const Arguments& arguments) const;
  std::string json(ArgsId args) const { return json(Arguments{set_of(args), own_values(args)}); }
  std::vector<JsonMember> members(ArgsId args) const { return json_members(json(args)); }

 private:
  std::uint64_t read_varint(std::size_t& at) const;
  void require_room(std::size_t size) const;

  StringPool sets_;
  Column<std::size_t, std::uint8_t> bytes_;
};

// Writes the arguments of one event, for an importer whose source is not JSON. Those that analysis
// reads are written through the structs of typed_args.h.
class ArgsWriter {
 public:
  ArgsWriter& text(std::string_view key, std::string_view value);
  ArgsWriter& number(std::string_view key, std::int64_t value);
  // `value` must be valid JSON.
  ArgsWriter& json(std::string_view key, std::string_view value);
  // An integer that few events share.
  ArgsWriter& id(std::string_view key, std::int64_t value);

  // Each of these makes the writer ready for the next event. intern() stores only the set.
  ArgsId store(ArgsStore& store);
  Arguments intern(ArgsStore& store);

 private:
  void begin_member(std::string_view key);
  void append_literal(std::string_view text);

  std::string pattern_;
  OwnValues own_{};
};

}  // namespace warpsight
