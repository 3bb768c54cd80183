// SQLite itself is the reference for both directions.

#include <fstream>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "base/temporary_folder.h"
#include "storage/sqlite/page_reader.h"
#include "storage/sqlite/page_writer.h"
#include "tests/support/files.h"

namespace warpsight::sqlite {
namespace {

using Row = std::array<std::optional<std::int64_t>, 4>;

std::vector<Row> some_rows(std::mt19937_64& random, std::size_t count) {
  std::vector<Row> rows(count);
  std::int64_t key = random() % 2 == 0 ? -1 : std::int64_t{1} << random() % 55;
  for (Row& row : rows) {
    row[0] = key += 1 + static_cast<std::int64_t>(random() % 3);
    for (std::size_t i = 1; i < row.size(); ++i) {
      if (random() % 5 != 0) row[i] = static_cast<std::int64_t>(random()) >> random() % 64;
    }
  }
  return rows;
}

class Table {
 public:
  explicit Table(std::size_t page_size) {
    open().execute("PRAGMA page_size = " + std::to_string(page_size) +
                   "; CREATE TABLE t (id INTEGER PRIMARY KEY, a, b, c)");
  }

  Database open() const {
    Database database = Database::create(path);
    database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF");
    sqlite3_limit(database.get(), SQLITE_LIMIT_ATTACHED, 1);  // For VACUUM.
    return database;
  }

  void write_pages(const std::vector<Row>& rows) const {
    const Database database = open();
    PageWriter writer(database, "t");
    for (const Row& row : rows) {
      IntegerRow values;
      for (const auto& value : row) value ? values.push_back(*value) : values.push_null();
      while (values.is_null(values.count - 1)) --values.count;
      writer.add(values);
    }
    writer.finish();
  }

  std::vector<Row> read_pages(std::int64_t from = INT64_MIN) const {
    const Database database = Database::open_read_only(path);
    PageReader reader(database, "t", "id,a,b,c");
    reader.seek(from);
    std::vector<Row> rows;
    for (IntegerRow values; reader.next(values);) {
      Row& row = rows.emplace_back();
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (!values.is_null(i)) row[i] = values.values[i];
      }
    }
    return rows;
  }

  std::vector<Row> select(std::int64_t from = INT64_MIN) const {
    const Database database = open();
    Statement row = database.prepare("SELECT id, a, b, c FROM t WHERE id >= ? ORDER BY id");
    std::vector<Row> rows;
    for (row.bind(from); row.step();)
      rows.push_back(
          {row.integer(0), row.maybe_integer(1), row.maybe_integer(2), row.maybe_integer(3)});
    return rows;
  }

  std::string integrity() const {
    const Database database = open();
    Statement check = database.prepare("PRAGMA integrity_check");
    return check.step() ? check.text(0) : "";
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "table";
};

TEST(Pages, AreNotWrittenPastAnIndex) {
  const TemporaryFolder folder;
  const Database database = Database::create(folder.path() / "indexed");
  database.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, a); CREATE INDEX by_a ON t (a)");
  EXPECT_THROW(PageWriter(database, "t"), Error);
}

RC_GTEST_PROP(Pages, AgreeWithSqliteBeforeAndAfterItChangesTheTable, (std::uint32_t seed)) {
  std::mt19937_64 random(seed);
  const Table table(random() % 4 == 0 ? std::size_t{512} << random() % 8 : 512);
  const std::vector<Row> rows = some_rows(random, random() % (random() % 4 == 0 ? 3000 : 50));
  table.write_pages(rows);
  RC_ASSERT(table.integrity() == "ok");
  RC_ASSERT(table.select() == rows);
  RC_ASSERT(table.read_pages() == rows);

  table.open().execute(
      "DELETE FROM t WHERE id % 7 < 3; UPDATE t SET c = id WHERE id % 5 = 0;"
      "INSERT INTO t VALUES (-9, 1, 0, NULL); ALTER TABLE t ADD COLUMN note;"
      "UPDATE t SET note = 'mine' WHERE id % 2 = 0");
  if (random() % 2 == 0) table.open().execute("VACUUM");
  RC_ASSERT(table.integrity() == "ok");
  RC_ASSERT(table.read_pages() == table.select());
  const std::int64_t from = rows.empty() ? 0 : rows[random() % rows.size()][0].value_or(0);
  RC_ASSERT(table.read_pages(from) == table.select(from));
}

TEST(Pages, ATreeOfFourLevelsIsWhole) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Table table(512);
  const std::vector<Row> rows = some_rows(random, 40'000);
  table.write_pages(rows);
  EXPECT_EQ(table.integrity(), "ok");
  EXPECT_TRUE(table.select() == rows);
  EXPECT_TRUE(table.read_pages() == rows);
}

TEST(Pages, ThePageAtOneGibibyteIsLeftForLocks) {
  constexpr std::uint32_t kLockPage = (1 << 30) / 65536 + 1;
  const Table table(65536);
  std::filesystem::resize_file(table.path, std::uintmax_t{kLockPage - 2} * 65536);  // A hole.
  // With no page count in the header, SQLite goes by the file's size.
  std::fstream(table.path, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(28)
      .write("\0\0\0\0", 4);
  const Database database = table.open();
  PageFile file(database);
  const std::vector<std::uint8_t> page(65536);
  EXPECT_EQ(file.append(page.data()), kLockPage - 1);
  EXPECT_EQ(file.append(page.data()), kLockPage + 1);
}

TEST(Pages, OtherValuesAndColumnsAreRefused) {
  for (const char* change :
       {"INSERT INTO t VALUES (1, 2, 3.5, 4)", "INSERT INTO t VALUES (1, 'two', 3, 4)",
        "ALTER TABLE t DROP COLUMN b",
        "ALTER TABLE t RENAME TO u; CREATE VIEW t AS SELECT * FROM u",
        "DROP TABLE t; CREATE TABLE t (id, a, b, c); INSERT INTO t VALUES (7, 1, 1, 1)",
        "DROP TABLE t; CREATE TABLE t (id PRIMARY KEY, a, b, c) WITHOUT ROWID"}) {
    const Table table(512);
    table.open().execute(change);
    EXPECT_THROW(table.read_pages(), Error) << change;
  }
}

RC_GTEST_PROP(Pages, DamageGivesRisingKeysOrAnError, (std::uint32_t seed)) {
  std::mt19937_64 random(seed);
  const Table table(512);
  table.write_pages(some_rows(random, 200));
  std::string bytes = test::read_file(table.path);
  for (int i = 0; i < 3; ++i) {
    const std::size_t page = 1 + random() % (bytes.size() / 512 - 1);
    bytes[512 * page + random() % (random() % 2 == 0 ? 16 : 512)] =
        static_cast<char>(random() % (random() % 2 == 0 ? 14 : 256));
  }
  std::ofstream(table.path, std::ios::binary) << bytes;
  try {
    RC_ASSERT(std::ranges::is_sorted(table.read_pages()));
  } catch (const Error& error) {
    RC_ASSERT(std::string(error.what()).find("table 't'") != std::string::npos ||
              std::string(error.what()).find("malformed") != std::string::npos);
  }
}

}  // namespace
}  // namespace warpsight::sqlite
