#include <rapidcheck.h>

#include "storage/import/nsight/tables.h"
#include "tests/storage/import/databases.h"
#include "tests/storage/import/format_checks.h"

namespace warpsight::record_reader_test {
namespace {

using namespace test;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

struct Opened {
  explicit Opened(const std::string& bytes, bool is_cut_off = false)
      : database((write_file(folder.path() / "db", bytes),
                  sqlite::Database::open_read_only(folder.path() / "db", is_cut_off))) {}

  Lines from_pages(std::size_t own_count) const {
    Lines lines;
    for (nsight::Rows rows = tables.select_alike("t", own_count, {"a", "C|b", "id", "late", "no"});
         rows.next();) {
      lines.emplace_back();
      for (int column = 0; column < 5; ++column) lines.back().append(rows.bytes(column)) += '|';
    }
    return lines;
  }
  Lines from_sql() const {
    Lines lines;
    for (auto row = database.prepare("SELECT a, coalesce(c, b), id, late, NULL FROM t");
         row.step();) {
      lines.emplace_back();
      for (int column = 0; column < 5; ++column) lines.back().append(row.bytes(column)) += '|';
    }
    return lines;
  }

  TemporaryFolder folder;
  sqlite::Database database;
  Progress progress;
  nsight::Tables tables{database, progress};
};

std::string table_of(int rows, const std::string& ending = "") {
  return fmt::format(
      "CREATE TABLE t(a, b, id INTEGER PRIMARY KEY, c) {};"
      "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) INSERT INTO t SELECT "
      "i * i * i * (i % 3 - 1), printf('%.*c', iif(i % 50, i % 7, 1500), 'x'), 3 * i, "
      "iif(i % 4, NULL, i % 3 + 0.5) FROM n;"
      "ALTER TABLE t ADD late DEFAULT 'old'; INSERT INTO t(id, late) VALUES (1, 'new')",
      ending, rows);
}

TEST(RecordReader, GivesWhatSqlGives) {
  for (const std::string& sql : {table_of(20'000), table_of(300, "WITHOUT ROWID"),
                                 "PRAGMA encoding = 'UTF-16';" + table_of(300)}) {
    const Opened file(database_bytes(sql));
    const Lines expected = file.from_sql();
    for (const std::size_t own_count : {0U, 1U, 3U, 5U})
      EXPECT_TRUE(file.from_pages(own_count) == expected) << sql << own_count;
  }
}

TEST(RecordReader, GivesOnlyWholeRowsOfAFileThatIsCutOff) {
  const std::string bytes = database_bytes(table_of(3000));
  const Lines whole = Opened(bytes).from_sql();
  std::size_t before = 0;
  for (std::size_t size = 1024; size < bytes.size(); size += 3001) {
    const Opened file(bytes.substr(0, size), true);
    const Lines some = file.from_pages(1);
    auto next = whole.begin();
    for (const std::string& line : some)
      ASSERT_NE(next = std::find(next, whole.end(), line), whole.end());
    EXPECT_GE(some.size(), std::exchange(before, some.size()));
    EXPECT_EQ(file.tables.cut_off().size(), 1U);
  }
  EXPECT_GT(before, whole.size() * 3 / 4);
}

TEST(RecordReader, AnswersAnyDamageWithRowsOrAnError) {
  const std::string whole = database_bytes(table_of(400));
  EXPECT_TRUE(rc::check([&whole] {
    std::string bytes = whole;
    for (int i = 0; i < 8; ++i) {
      bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(512, bytes.size()))] =
          *rc::gen::arbitrary<char>();
    }
    try {
      RC_ASSERT(Opened(bytes).from_pages(1).size() < whole.size());
    } catch (const Error& error) {
      RC_ASSERT(*error.what() != '\0');
    }
  }));
}

TEST(RecordReader, RefusesATreeThatListsAPageTwice) {
  std::string bytes = database_bytes(table_of(100));
  bytes.replace(512 + sqlite::kLastChildAt, 4, std::string("\0\0\0\2", 4));
  EXPECT_THAT([&] { Opened(bytes).from_pages(1); },
              testing::ThrowsMessage<Error>(HasSubstr("repeats a page")));
}

}  // namespace
}  // namespace warpsight::record_reader_test
