#include "tests/fuzz/mutate_database.h"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "base/error.h"
#include "storage/model/timeline.h"
#include "storage/sqlite/database.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace warpsight::fuzz {
namespace {

class Mutator {
 public:
  Mutator(const sqlite::Database& database, unsigned seed) : database_(database), random_(seed) {}

  void change_something() {
    const std::string table = one_of("SELECT name FROM sqlite_master WHERE type = 'table'");
    const std::string row = " WHERE rowid = " + one_of("SELECT rowid FROM " + table);
    if (below(16) == 0) return database_.execute("DELETE FROM " + table + row);
    const std::string column = one_of("SELECT name FROM pragma_table_info('" + table + "')");
    sqlite::Statement old = database_.prepare("SELECT " + column + " FROM " + table + row);
    if (!old.step()) return;
    sqlite::Statement update =
        database_.prepare("UPDATE " + table + " SET " + column + " = ?" + (below(8) ? row : ""));
    const int type = sqlite3_column_type(old.get(), 0);
    if (below(12) == 0) {
      update.bind_null();
    } else if (type == SQLITE_TEXT) {
      update.bind(changed(old.bytes(0)));
    } else if (type == SQLITE_BLOB) {
      const std::string bytes = changed(old.bytes(0));
      sqlite3_bind_blob64(update.get(), 1, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
    } else {
      update.bind(changed(old.integer(0)));
    }
    update.step();
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  std::string one_of(const std::string& query) {
    std::vector<std::string> values;
    for (sqlite::Statement row = database_.prepare(query); values.size() < 1000 && row.step();)
      values.emplace_back(row.bytes(0));
    if (values.empty()) throw Error("there is nothing to change");
    return values[below(values.size())];
  }

  static std::string changed(std::string_view old) {
    std::string bytes(old);
    bytes.resize(old.size() + 32);
    bytes.resize(
        LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), old.size(), bytes.size()));
    return bytes;
  }

  std::int64_t changed(std::int64_t old) {
    using Limits = std::numeric_limits<std::int64_t>;
    constexpr std::array<std::int64_t, 8> kEdges = {
        0, -1, kMaxDuration, kMaxTime, -kMaxTime, 1LL << 32, Limits::max(), Limits::min()};
    if (below(3) == 0) return kEdges[below(kEdges.size())];
    if (below(2) == 0) return static_cast<std::int64_t>(below(16));
    return old ^ static_cast<std::int64_t>(std::uint64_t{1} << below(below(2) ? 8 : 64));
  }

  const sqlite::Database& database_;
  std::minstd_rand random_;
};

}  // namespace

std::optional<std::size_t> mutate_database(std::span<std::uint8_t> buffer, std::size_t size,
                                           unsigned seed) {
  std::vector<std::uint8_t> copy(buffer.begin(), buffer.end());
  const sqlite::Database database = sqlite::Database::create({});
  if (sqlite3_deserialize(database.get(), "main", copy.data(), static_cast<std::int64_t>(size),
                          std::ssize(copy), 0) != SQLITE_OK)
    return std::nullopt;
  Mutator mutator(database, seed);
  // Many tables are empty, and many columns refuse a NULL.
  for (int attempt = 0; attempt < 10; ++attempt) {
    try {
      mutator.change_something();
      sqlite3_int64 new_size = 0;
      sqlite3_serialize(database.get(), "main", &new_size, SQLITE_SERIALIZE_NOCOPY);
      std::copy_n(copy.begin(), new_size, buffer.begin());
      return static_cast<std::size_t>(new_size);
    } catch (const std::exception&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace warpsight::fuzz
