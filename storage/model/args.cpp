#include "storage/model/args.h"

#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace warpsight {
namespace {

// The first varint of an event holds its set, and in these low bits its count of own values.
constexpr unsigned kCountBits = 3;
static_assert(kMaxOwnValues < (1U << kCountBits));

std::uint8_t* write_varint(std::uint8_t* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value | 0x80);
  *out++ = static_cast<std::uint8_t>(value);
  return out;
}

}  // namespace

ArgsStore::ArgsStore() {
  intern_set("{}");
  bytes_.push_back(0);  // What kNoArgs points at.
}

ArgsId ArgsStore::add(ArgSetId set, std::span<const std::int64_t> own_values) {
  if (set == kEmptyArgSet) return kNoArgs;
  require_room(0);
  const auto id = id_at<ArgsId>(bytes_.size());
  std::array<std::uint8_t, 10 * (kMaxOwnValues + 1)> encoded;
  std::uint8_t* end =
      write_varint(encoded.data(), std::uint64_t{index_of(set)} << kCountBits | own_values.size());
  for (const std::int64_t value : own_values) {
    end = write_varint(end, static_cast<std::uint64_t>(value));
  }
  bytes_.append({encoded.data(), end});
  return id;
}

std::size_t ArgsStore::append(const ArgsStore& other) {
  require_room(other.bytes_.size());
  const std::size_t shift = bytes_.size() - 1;
  bytes_.append({other.bytes_.begin() + 1, other.bytes_.end()});
  return shift;
}

void ArgsStore::require_room(std::size_t size) const {
  if (bytes_.size() + size > std::numeric_limits<std::uint32_t>::max())
    throw Error(std::string("its events have more than 4 GiB of ids; ") + kHowToOpenAPart);
}

std::uint64_t ArgsStore::read_varint(std::size_t& at) const {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const std::uint8_t byte = bytes_[at++];
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

ArgSetId ArgsStore::set_of(ArgsId args) const {
  std::size_t at = index_of(args);
  return id_at<ArgSetId>(read_varint(at) >> kCountBits);
}

OwnValues ArgsStore::own_values(ArgsId args) const {
  std::size_t at = index_of(args);
  const std::size_t count = read_varint(at) & ((1U << kCountBits) - 1);
  OwnValues own;
  while (own.count < count) own.push_back(static_cast<std::int64_t>(read_varint(at)));
  return own;
}

std::string ArgsStore::json(const Arguments& arguments) const {
  std::string_view rest = pattern(arguments.set);
  const OwnValues& own = arguments.own;
  std::string out;
  for (std::size_t used = 0;;) {
    const std::size_t percent = rest.find('%');
    out += rest.substr(0, percent);
    if (percent == std::string_view::npos || percent + 1 == rest.size()) return out;
    if (rest[percent + 1] == '%') {
      out += '%';
    } else {
      out += std::to_string(used < own.count ? own.values[used++] : 0);
    }
    rest.remove_prefix(percent + 2);
  }
}

ArgsWriter& ArgsWriter::text(std::string_view key, std::string_view value) {
  return json(key, json_quote(value));
}

ArgsWriter& ArgsWriter::number(std::string_view key, std::int64_t value) {
  return json(key, std::to_string(value));
}

ArgsWriter& ArgsWriter::json(std::string_view key, std::string_view value) {
  begin_member(key);
  append_literal(value);
  return *this;
}

ArgsWriter& ArgsWriter::id(std::string_view key, std::int64_t value) {
  if (own_.full()) return number(key, value);
  begin_member(key);
  pattern_ += "%d";
  own_.push_back(value);
  return *this;
}

ArgsId ArgsWriter::store(ArgsStore& store) {
  const Arguments arguments = intern(store);
  return store.add(arguments.set, arguments.own.span());
}

Arguments ArgsWriter::intern(ArgsStore& store) {
  if (pattern_.empty()) return {};
  pattern_ += '}';
  const Arguments arguments{store.intern_set(pattern_), own_};
  pattern_.clear();
  own_.count = 0;
  return arguments;
}

void ArgsWriter::begin_member(std::string_view key) {
  pattern_ += pattern_.empty() ? '{' : ',';
  append_literal(json_quote(key));
  pattern_ += ':';
}

void ArgsWriter::append_literal(std::string_view text) {
  for (const char c : text) {
    if (c == '%') pattern_ += '%';
    pattern_ += c;
  }
}

}  // namespace warpsight
