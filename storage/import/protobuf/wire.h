#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <protozero/pbf_reader.hpp>

#include "storage/import/core/input.h"

// Protobuf's wire format, on protozero. A damaged message throws protozero::exception.
namespace warpsight::protobuf {

// A field of another type than its reader expects reads as 0, or as no bytes.
struct Field {
  std::uint32_t number = 0;
  std::uint64_t value = 0;
  std::string_view bytes;

  std::int64_t integer() const { return static_cast<std::int64_t>(value); }
  double real() const { return std::bit_cast<double>(value); }
};

template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  using protozero::pbf_wire_type;
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    Field field{reader.tag()};
    if (reader.wire_type() == pbf_wire_type::varint) {
      field.value = reader.get_uint64();
    } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      field.value = reader.wire_type() == pbf_wire_type::fixed64 ? reader.get_fixed64()
                                                                 : reader.get_fixed32();
    }
    visit(field);
  }
}

// The last field with that number. Its own number is 0 if there is none.
inline Field field_of(std::string_view message, std::uint32_t number) {
  Field found;
  for_each_field(message, [&](const Field& field) {
    if (field.number == number) found = field;
  });
  return found;
}

// The values of a repeated field, packed or not.
template <class Visit>
void for_each_varint(const Field& field, const Visit& visit) {
  if (field.bytes.data() == nullptr) return visit(field.value);
  const char* end = field.bytes.data() + field.bytes.size();
  for (const char* at = field.bytes.data(); at != end;) visit(protozero::decode_varint(&at, end));
}

// Takes a field of bytes off `message`, with as many of them as it holds. Empty if it begins with
// anything else. For telling a format by its head.
std::optional<Field> take_leading_bytes(std::string_view& message);

// The outermost message of an input, which is never held whole: a list of fields of bytes.
class FieldStream {
 public:
  explicit FieldStream(Input& input) : input_(input) {}

  // Empty at the end, and at a cut or damage. Its bytes are valid until the next call.
  std::optional<Field> next();
  // Once next() has given nothing: whether it stopped early, and where.
  bool is_cut_off() const { return !is_damaged_ && (at_ < end_ || input_.cut_off()); }
  bool is_damaged() const { return is_damaged_; }
  std::string place() const { return "byte " + std::to_string(passed_ + at_); }

 private:
  bool fill(std::size_t wanted);

  Input& input_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::size_t end_ = 0;
  std::uint64_t passed_ = 0;
  bool is_damaged_ = false;
};

}  // namespace warpsight::protobuf
