// A database from someone else is data: nothing in it runs, and it cannot cost more than its size.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "storage/sqlite/database.h"
#include "tests/app/cli/command.h"
#include "tests/storage/import/databases.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

// A kind of file, and a table of it that is read whole.
struct Victim {
  std::string name;
  std::string table;
  std::string text_column;
  std::string (*bytes)();
};

void PrintTo(const Victim& victim, std::ostream* out) {
  *out << victim.name;
}

class UntrustedDatabase : public testing::TestWithParam<Victim> {
 protected:
  // In `sql`, $T is the table and $C its column of text.
  void change(std::string sql) const {
    for (std::size_t at = 0; (at = sql.find('$')) != std::string::npos;)
      sql.replace(at, 2, sql[at + 1] == 'T' ? GetParam().table : GetParam().text_column);
    sqlite::Database::create(path).execute("PRAGMA synchronous = OFF;" + sql);
  }
  Outcome open() const { return Command::run({"table", path, "--format", "json"}); }
  void expect_refusal(const std::string& cause) const {
    const Outcome outcome = open();
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(path), HasSubstr(cause)));
  }

  Command command;
  std::string path = command.file("theirs", GetParam().bytes());
};

INSTANTIATE_TEST_SUITE_P(
    Of, UntrustedDatabase,
    testing::Values(
        Victim{"Warpsight", "run_metadata", "json",
               [] { return read_file(source_path("tests/fixtures/version-1.warpsight")); }},
        Victim{"Nsight", "StringIds", "value", [] { return export_with_kernel("gemm"); }},
        Victim{"Nvprof", "StringTable", "value",
               [] {
                 return database_bytes(
                     "CREATE TABLE StringTable(_id_, value);"
                     "INSERT INTO StringTable VALUES (1, 'gemm');"
                     "CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL(start, end, name);"
                     "INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES (10, 30, 1)");
               }}),
    testing::PrintToStringParamName());

TEST_P(UntrustedDatabase, ExtraViewsTriggersAndVirtualTablesChangeNothing) {
  const Outcome before = open();
  ASSERT_EQ(before.status, 0) << before.err;
  change(
      "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
      "SELECT max(i) FROM n;"
      "CREATE TRIGGER trap AFTER UPDATE ON $T BEGIN SELECT load_extension('x'); END;"
      "CREATE VIRTUAL TABLE words USING fts5(word)");
  const std::string bytes = read_file(path);
  EXPECT_EQ(open().out, before.out);
  EXPECT_TRUE(read_file(path) == bytes);
}

TEST_P(UntrustedDatabase, AViewInPlaceOfATableIsNotRun) {
  change(
      "PRAGMA legacy_alter_table = ON; ALTER TABLE $T RENAME TO real;"
      "CREATE VIEW $T AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
      "SELECT real.* FROM n, real");
  const Outcome outcome = open();
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("far more data")));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("gemm")));
}

TEST_P(UntrustedDatabase, AVirtualTableInPlaceOfATableIsNotOpened) {
  change("DROP TABLE $T; CREATE VIRTUAL TABLE $T USING fts5(id, key, $C)");
  expect_refusal("no such module");
}

TEST_P(UntrustedDatabase, AComputedColumnIsRefused) {
  change("ALTER TABLE $T ADD COLUMN bomb AS (length(hex(zeroblob(400000000))))");
  expect_refusal(GetParam().table + ".bomb is computed");
}

TEST_P(UntrustedDatabase, OneLongTextCannotBeRepeatedForFree) {
  // Rows that are older than a column take its default, which the file holds once.
  change(
      "PRAGMA legacy_alter_table = ON;"
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000) "
      "INSERT INTO $T SELECT $T.* FROM n, $T; CREATE TABLE copy AS SELECT * FROM $T; DROP TABLE $T;"
      "ALTER TABLE copy RENAME TO $T; ALTER TABLE $T DROP COLUMN $C;"
      "ALTER TABLE $T ADD COLUMN $C DEFAULT '" +
      std::string(100'000, 'x') + "'");
  expect_refusal("far more data");
}

// Makes the b-tree at `root` a chain of inner pages, each of which lists the next sixty times.
std::string with_pages_repeated(std::string file, std::size_t root) {
  constexpr std::size_t kPage = 512;
  constexpr std::size_t kCells = 60;
  const auto put = [](std::string& bytes, std::size_t at, std::size_t width, std::size_t value) {
    for (std::size_t i = width; i-- > 0; value >>= 8) bytes[at + i] = static_cast<char>(value);
  };
  std::string page = file.substr((root - 1) * kPage, kPage);
  for (int level = 0; level < 8; ++level) {
    file += page;
    const std::size_t child = file.size() / kPage;
    page.assign(kPage, '\0');
    page[0] = 5;
    put(page, 3, 2, kCells);
    put(page, 5, 2, kPage - 5 * kCells);
    put(page, 8, 4, child);
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      put(page, 12 + 2 * cell, 2, kPage - 5 * (cell + 1));
      put(page, kPage - 5 * (cell + 1), 5, child << 8 | (cell + 1));
    }
  }
  put(file, 28, 4, file.size() / kPage);
  return file.replace((root - 1) * kPage, kPage, page);
}

TEST(UntrustedPages, OnePageCannotBeRepeatedForFree) {
  constexpr std::size_t kRootOfKernels = 3;
  EXPECT_THAT(import_error(with_pages_repeated(export_with_kernel("gemm"), kRootOfKernels)),
              HasSubstr("far more data"));
}

}  // namespace
}  // namespace warpsight::test
