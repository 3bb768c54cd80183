#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/error.h"

// Turns structs into JSON and back from one list of their fields, so the two ways cannot drift:
//
//   template <class Io> void fields(Io& io, Interval& span) { io("begin", span.begin); ... }
//
// A list of structs becomes an object with "count" and an array for each field, which is a third
// of the size of an array of objects.
namespace warpsight::fields_of {

using Json = nlohmann::json;

inline std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

class Writer {
 public:
  static constexpr bool kReads = false;

  explicit Writer(Json& object, bool in_list = false) : object_(object), in_list_(in_list) {}

  template <class T>
  void operator()(std::string_view key, const T& value) {
    Json& place = object_[key];
    in_list_ ? place.push_back(written(value)) : void(place = written(value));
  }
  // An enum that has `count` values, by the name that `name_of` gives.
  template <class Enum, class NameOf>
  void named(std::string_view key, Enum value, const NameOf& name_of, std::size_t /*count*/) {
    (*this)(key, std::string(name_of(value)));
  }

  template <Plain T>
  static Json written(const T& value) {
    return value;
  }
  static Json written(const std::filesystem::path& path) { return path.string(); }
  template <class T>
  static Json written(const std::optional<T>& value) {
    return value ? written(*value) : Json();
  }
  template <class T>
  static Json written(const std::vector<T>& items) {
    if constexpr (Plain<T>) {
      return items;
    } else {
      Json columns = {{"count", items.size()}};
      Writer writer(columns, true);
      for (const T& item : items) fields(writer, const_cast<T&>(item));
      return columns;
    }
  }
  template <class T>
  static Json written(const T& value) {
    Json object = Json::object();
    Writer writer(object);
    fields(writer, const_cast<T&>(value));
    return object;
  }

 private:
  Json& object_;
  bool in_list_;
};

// Throws Error with the key of a field that is missing or of another type.
class Reader {
 public:
  static constexpr bool kReads = true;

  explicit Reader(const Json& object, std::optional<std::size_t> item = {})
      : object_(object), item_(item) {}

  template <class T>
  void operator()(std::string_view key, T& value) {
    const auto found = object_.find(key);
    if (found == object_.end() || (item_ && (!found->is_array() || *item_ >= found->size())))
      throw Error("it lacks '" + std::string(key) + "'");
    if (!read(item_ ? (*found)[*item_] : *found, value)) refuse(key);
  }
  template <class Enum, class NameOf>
  void named(std::string_view key, Enum& value, const NameOf& name_of, std::size_t count) {
    std::string name;
    (*this)(key, name);
    for (std::size_t i = 0; i < count; ++i) {
      value = static_cast<Enum>(i);
      if (name_of(value) == name) return;
    }
    refuse(key);
  }

  [[noreturn]] static void refuse(std::string_view key) {
    throw Error("its '" + std::string(key) + "' cannot be right");
  }

  template <Plain T>
  static bool read(const Json& json, T& value) {
    const bool fits = std::same_as<T, std::string>  ? json.is_string()
                      : std::same_as<T, bool>       ? json.is_boolean()
                      : std::is_floating_point_v<T> ? json.is_number()
                      : std::is_unsigned_v<T>       ? json.is_number_unsigned()
                                                    : json.is_number_integer();
    if (fits) json.get_to(value);
    return fits;
  }
  static bool read(const Json& json, std::filesystem::path& path) {
    if (json.is_string()) path = json.get<std::string>();
    return json.is_string();
  }
  template <class T>
  static bool read(const Json& json, std::optional<T>& value) {
    value.reset();
    return json.is_null() || read(json, value.emplace());
  }
  template <class T>
  static bool read(const Json& json, std::vector<T>& items) {
    items.clear();
    if constexpr (Plain<T>) {
      for (const Json& item : json) {
        if (!read(item, items.emplace_back())) return false;
      }
      return json.is_array();
    } else {
      std::size_t count = 0;
      Reader whole(json);
      whole("count", count);
      // A false count must not claim memory.
      for (const Json& column : json) {
        if (column.is_array() && column.size() == count) items.reserve(count);
      }
      for (std::size_t i = 0; i < count; ++i) {
        Reader reader(json, i);
        fields(reader, items.emplace_back());
      }
      return true;
    }
  }
  template <class T>
  static bool read(const Json& json, T& value) {
    Reader reader(json);
    if (json.is_object()) fields(reader, value);
    return json.is_object();
  }

 private:
  const Json& object_;
  std::optional<std::size_t> item_;
};

template <class T>
T read_as(const Json& json) {
  T value;
  if (!Reader::read(json, value)) throw Error("it holds something else in place of an object");
  return value;
}

}  // namespace warpsight::fields_of
