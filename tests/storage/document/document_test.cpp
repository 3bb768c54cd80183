#include "storage/document/document.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/temporary_folder.h"
#include "storage/export/chrome_json.h"
#include "storage/sqlite/database.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

RunPtr full_summary() {
  Run run{"summary", "paste", "pytorch-table"};
  fill_tables(run);
  run.diagnostics.add(DiagnosticCode::RowsCut, "Rows are missing", "line 3");
  return std::make_shared<const Run>(std::move(run));
}

RunPtr run_with_stacks() {
  return std::make_shared<const Run>(
      import_one(read_file(source_path("tests/fixtures/made-up-stacks.json"))));
}

std::vector<RunPtr> varied_runs() {
  return {std::make_shared<const Run>(import_one(trace_with_everything())),
          full_summary(),
          Trace().run(),
          run_with_stacks(),
          run_with_stacks(),
          random_trace(1, 100).run()};
}

class Document : public testing::Test {
 protected:
  std::string error_after(const std::string& change) {
    std::filesystem::remove(path);
    db::write_document(varied_runs(), path, progress);
    sqlite::Database::create(path).execute(change);
    try {
      db::read_document(path, progress);
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }
  db::QueryResult::Value value_of(std::string_view sql) {
    return db::QuerySession(runs).run(sql, progress).rows.at(0).at(0);
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "odd ?#% name.warpsight";
  Progress progress;
  std::vector<RunPtr> runs = varied_runs();
};

TEST_F(Document, ReopeningLosesNothingAndChangesNothing) {
  db::write_document(runs, path, progress);
  const std::string bytes = read_file(path);
  EXPECT_TRUE(db::is_document(bytes));
  const auto reopened = db::read_document(path, progress);
  ASSERT_EQ(reopened.size(), runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    EXPECT_EQ(dump(reopened[i]), dump(*runs[i]));
    EXPECT_EQ(reopened[i].source, runs[i]->source);
  }
  EXPECT_TRUE(read_file(path) == bytes);
}

// Users have such files. Never write this fixture again; add one for each new version.
TEST_F(Document, VersionOneStillOpensWhole) {
  std::string all;
  for (const auto& run :
       db::read_document(source_path("tests/fixtures/version-1.warpsight"), progress))
    all += dump(run);
  EXPECT_EQ(all, read_file(source_path("tests/fixtures/version-1.txt")));
}

TEST_F(Document, TellsTooNewFromDamaged) {
  EXPECT_THAT(error_after("PRAGMA user_version = 99"), HasSubstr("update Warpsight"));
  for (const char* change :
       {"DROP TABLE symbol", "DELETE FROM event WHERE id = 3",
        "DELETE FROM event WHERE id = (SELECT max(id) FROM event)",
        "UPDATE event SET parent_id = id", "UPDATE event SET symbol_id = 9999",
        "UPDATE event SET offset_ns = -offset_ns", "UPDATE track SET thread_id = -1",
        "UPDATE arg_set SET pattern = '{%999999999d}' WHERE id = 1", "UPDATE flow SET to_id = 9999",
        "UPDATE summary_row SET run_id = 7", "UPDATE diagnostic SET count = 1 << 62",
        "UPDATE track SET event_count = 4000000000 WHERE id = (SELECT max(id) FROM track)"}) {
    EXPECT_THAT(error_after(change), HasSubstr("is damaged")) << change;
  }
}

TEST_F(Document, RefusesStacksAndListsThatDoNotHold) {
  for (const char* change : {"DROP TABLE call_site",
                             "DELETE FROM stack_frame WHERE id = 1",
                             "UPDATE stack_frame SET function = 'f', file = NULL",
                             "UPDATE call_site SET parent_id = id",
                             "UPDATE call_site SET parent_id = 1 WHERE id = 0",
                             "UPDATE call_site SET frame_id = 999",
                             "UPDATE call_site SET frame_id = 0 WHERE run_id = 4",
                             "UPDATE arg_set SET call_site_id = 999",
                             "UPDATE stack_sample SET call_site_id = -1",
                             "UPDATE stack_sample SET thread_id = 0",
                             "UPDATE stack_sample SET offset_ns = -offset_ns",
                             "UPDATE stack_sample SET weight_ns = -1",
                             "UPDATE stack_sample SET run_id = 1",
                             "UPDATE memory_allocation SET op_id = 0",
                             "UPDATE memory_allocation SET bytes = -1",
                             "UPDATE memory_allocation SET device = 1 << 32",
                             "UPDATE memory_allocation SET freed_offset_ns = 0",
                             "UPDATE memory_allocation SET call_site_id = 999",
                             "UPDATE event_dependency SET to_id = 99999",
                             "UPDATE event_dependency SET kind = 'x'"}) {
    EXPECT_THAT(error_after(change), HasSubstr("is damaged")) << change;
  }
}

TEST_F(Document, ViewsGiveTimesLinksAndArguments) {
  using Value = db::QueryResult::Value;
  EXPECT_EQ(value_of("SELECT start_ns FROM kernels WHERE name = 'gemm'"),
            Value(1'700'000'000'001'040'000));
  EXPECT_EQ(
      value_of("SELECT o.name FROM kernels k JOIN ops o ON o.id = k.op_id WHERE k.name = 'gemm'"),
      Value("aten::mm"));
  EXPECT_EQ(
      value_of("SELECT device || stream || grid || registers FROM kernels WHERE name = 'gemm'"),
      Value("17[8,1,1]32"));
  EXPECT_EQ(
      value_of(
          "SELECT args ->> 'External id' || (args ->> 'share') FROM ops WHERE name = 'aten::mm'"),
      Value("5100%d"));
  EXPECT_EQ(
      value_of("SELECT count(*) FROM kernels, json_each(args) WHERE run = 0 AND name = 'gemm'"),
      Value(6));
  EXPECT_EQ(value_of("SELECT bytes FROM copies"), Value(4096));
  for (const std::string view : {"runs", "tracks", "events", "host_events", "ranges", "api_calls",
                                 "gpu_work", "memsets", "flows", "counters", "devices", "metadata",
                                 "diagnostics", "summary_rows", "measurements", "metrics"}) {
    EXPECT_FALSE(db::QuerySession(runs).run("SELECT * FROM " + view, progress).rows.empty())
        << view;
  }
}

TEST_F(Document, AnErrorInASecondStatementPointsAtNothingInTheFirst) {
  try {
    db::QuerySession(runs).run("select 1; selec 2", progress);
    ADD_FAILURE() << "it was accepted";
  } catch (const db::QueryError& error) {
    EXPECT_EQ(error.offset, std::nullopt);
  }
}

TEST_F(Document, QueriesOnlyRead) {
  const std::string target = (folder.path() / "made").string();
  for (const std::string& sql :
       std::vector<std::string>{"DELETE FROM event", "DROP VIEW kernels", "PRAGMA query_only = OFF",
                                "SELECT 1; SELECT 2", "ATTACH '" + target + "' AS other",
                                "VACUUM INTO '" + target + "'", "SELECT load_extension('x')", ""}) {
    EXPECT_THROW(db::QuerySession(runs).run(sql, progress), Error) << sql;
  }
  EXPECT_FALSE(std::filesystem::exists(target));
}

TEST(Export, ImportsAsTheSameRun) {
  const auto run = import_one(trace_with_everything());
  EXPECT_EQ(dump(import_one(exported(run))), dump(run));
}

TEST(Export, KeepsStacksSamplesAllocationsAndDependencies) {
  const RunPtr run = run_with_stacks();
  EXPECT_EQ(dump(import_one(exported(*run))), dump(*run));
}

TEST(Export, KeepsDiagnosticsAndMetadataAndDoublesNeither) {
  Trace trace;
  trace.op("impossible", 5, -1)
      .slice("cuda_runtime", "cudaGraphLaunch", 10, 1, R"({"correlation": 7})");
  const std::string json = trace.kernel("k", 20, 30, 1).op("cut off", 50, 1).json();
  auto run = import_one(json.substr(0, json.find("cut off")));
  run.metadata.push_back({"exit_status", "1"});
  ASSERT_EQ(run.diagnostics.all().size(), 3);
  const auto again = import_one(exported(import_one(exported(run))));
  EXPECT_EQ(again.diagnostics, run.diagnostics);
  EXPECT_EQ(again.metadata, run.metadata);
}

TEST(Export, DamageToTheExportAddsToTheSavedDiagnostics) {
  auto run = import_one(Trace().op("a", 1, 1).op("last", 5, 1).json());
  run.diagnostics.add(DiagnosticCode::Dropped, "Events were lost", "here", 4);
  const std::string json = exported(run);
  const Diagnostics found = import_one(json.substr(0, json.find("last"))).diagnostics;
  EXPECT_EQ(found.count(DiagnosticCode::Dropped), 4);
  EXPECT_EQ(found.count(DiagnosticCode::Truncated), 1);
}

TEST(Export, SavedDiagnosticsOfAnotherFormAreIgnored) {
  for (const std::string list : {"7", R"("[")", R"([1, {"places": "[", "count": []}])"}) {
    const RunPtr run = Trace().op("a", 1, 1).with(R"("warpsightDiagnostics": )" + list).run();
    EXPECT_TRUE(run->diagnostics.all().empty()) << list;
  }
}

RC_GTEST_PROP(Export, RandomTracesSurviveExportAndSave, (std::uint32_t seed)) {
  const std::vector<RunPtr> runs = {random_trace(seed, 40).run()};
  RC_ASSERT(dump(import_one(exported(*runs[0]))) == dump(*runs[0]));
  const TemporaryFolder folder;
  Progress progress;
  db::write_document(runs, folder.path() / "a", progress);
  RC_ASSERT(dump(db::read_document(folder.path() / "a", progress).at(0)) == dump(*runs[0]));
}

}  // namespace
}  // namespace warpsight::test
