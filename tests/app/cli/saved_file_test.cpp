// What is answered from a saved file without opening it whole must be what opening it would give.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/engine/query_in_place.h"
#include "app/engine/stored_results.h"
#include "storage/sqlite/database.h"
#include "storage/sqlite/seal.h"
#include "tests/app/cli/command.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

std::string trace_of_steps(std::int64_t ops_in_a_step) {
  Trace trace;
  const std::int64_t length = 20 * ops_in_a_step;
  for (std::int64_t step = 0; step < 5; ++step) {
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), step * length, length);
    trace.slice("python_function", "nn.Module: Linear_0", step * length + 1, length - 2);
    for (std::int64_t i = 0; i < ops_in_a_step; ++i) {
      const std::int64_t start = step * length + 20 * i + 2;
      trace.op(i % 2 == 0 ? "aten::mm" : "aten::relu", start, 9 + i % 5)
          .kernel(i % 2 == 0 ? "gemm" : "relu", start + 1, start + 4, 2 + i % 3);
    }
  }
  return trace.json();
}

class SavedFile : public testing::Test, public Command {
 protected:
  void save(const std::string& trace) const {
    ASSERT_EQ(run({"import", file("trace.json", trace), "-o", saved_}).status, 0);
  }
  void save_large() const {
    static const std::string bytes = [this] {
      save(trace_of_steps(kFewestEventsToStore / 14));
      return read_file(saved_);
    }();
    write_file(saved_, bytes);
  }
  void change(const std::string& sql) const {
    sqlite::Database::create(saved_).execute("PRAGMA synchronous = OFF;" + sql);
  }
  bool has_results(const Scope& scope = {}) {
    return !stored_results({saved_}, scope, progress_).empty();
  }
  bool has_overview() { return stored_overview({saved_}, {}, progress_).has_value(); }
  bool is_read_in_place() {
    return query_in_place({saved_}, {}, "SELECT 1", {}, progress_).has_value();
  }
  std::string answer(const std::string& input, const std::string& query) const {
    const Outcome outcome = run({"sql", input, query, "--format", "csv"});
    return outcome.status == 0 ? outcome.out.substr(outcome.out.find('\n') + 1) : outcome.err;
  }

  const std::string saved_ = path("run.warpsight");
  Progress progress_;
};

TEST_F(SavedFile, StoredResultsEqualFreshOnes) {
  save_large();
  const auto reports = [this] {
    std::string all;
    for (const char* format : {"text", "json", "csv", "markdown"}) {
      all += run({"info", saved_, "--format", format}).out;
      all += run({"table", saved_, "--format", format}).out;
      all += run({"analyze", saved_, "--format", format}).out;
    }
    for (const char* limit : {"1", "100", "101"})
      all += run({"analyze", saved_, "--limit", limit}).out;
    all += run({"analyze", saved_, "--report", path("report.html")}).err;
    all += read_file(path("report.html"));
    all += run({"table", saved_, "--format", "torch"}).out;
    all += run({"table", saved_, "--sort", "p95", "--filter", "aten", "--run", "0"}).out;
    return all + run({"table", saved_, "--by", "op"}).out;
  };
  ASSERT_TRUE(has_results());
  ASSERT_TRUE(has_overview());
  const std::string stored = reports();
  EXPECT_THAT(stored, HasSubstr("gemm"));
  EXPECT_THAT(stored, HasSubstr("Predicted gain"));
  change("CREATE TABLE mine(a)");
  ASSERT_FALSE(has_results());
  ASSERT_FALSE(has_overview());
  EXPECT_EQ(reports(), stored);
}

TEST_F(SavedFile, AnEditIsSeenAtOnce) {
  for (const std::string mode : {"DELETE", "OFF", "WAL"}) {
    save_large();
    change("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = " + mode +
           "; UPDATE event SET duration_ns = 1 WHERE symbol_id IN (SELECT id FROM symbol WHERE "
           "kind = 'kernel')");
    EXPECT_EQ(json({"table", saved_})["runs"][0]["gpu_time_ns"], kFewestEventsToStore / 14 * 5);
  }
}

TEST_F(SavedFile, ResultsOfOtherRulesOrOptionsDoNotCount) {
  save_large();
  EXPECT_FALSE(has_results({.step = 2}));
  EXPECT_FALSE(has_results({.step_range = "aten::mm"}));
  EXPECT_FALSE(has_results({.captured = {saved_}}));
  // This one is forged, so it shows only where stored results are used.
  change("UPDATE stored_row SET short_name = 'forged'");
  sqlite::seal(saved_);
  EXPECT_THAT(run({"table", saved_, "--classes", file("rules.txt", "gemm -> Communication")}).out,
              HasSubstr("aten::mm"));
  EXPECT_THAT(run({"table", saved_}).out, HasSubstr("forged"));
  change("UPDATE stored_run SET rules = 'of another build'");
  sqlite::seal(saved_);
  EXPECT_FALSE(has_results());
}

TEST_F(SavedFile, InvalidResultsAreComputedAgain) {
  for (const char* forgery :
       {"DELETE FROM stored_row WHERE rowid = 1", "UPDATE stored_row SET calls = -1",
        "UPDATE stored_row SET kind = 'x'", "UPDATE stored_row SET gpu_self_ns = 1 << 61",
        "UPDATE stored_run SET step_count = 1 << 40", "UPDATE stored_run SET step_source = 9",
        "UPDATE stored_kind SET count = count + 1", "DROP TABLE stored_kind"}) {
    save_large();
    change(forgery);
    sqlite::seal(saved_);
    EXPECT_FALSE(has_results()) << forgery;
  }
}

TEST_F(SavedFile, AnyValueInAStoredOverviewGivesAReport) {
  save_large();
  const std::string bytes = read_file(saved_);
  const sqlite::Database original = sqlite::Database::open_read_only(file("original", bytes));
  // The first of a list stands for the rest.
  sqlite::Statement keys = original.prepare(
      "SELECT fullkey FROM stored_overview, json_tree(stored_overview.json) "
      "WHERE type = 'integer' AND fullkey NOT GLOB '*[[][1-9]*'");
  int forged = 0;
  for (; keys.step(); ++forged) {
    for (const char* value : {"0", "7", "-1", "1 << 61"}) {
      const std::string key(keys.bytes(0));
      change("UPDATE stored_overview SET json = json_set(json, '" + key + "', " + value + ")");
      sqlite::seal(saved_);
      for (const char* format : {"text", "json"}) {
        if (has_overview())
          EXPECT_EQ(run({"analyze", saved_, "--format", format}).status, 0) << key;
      }
      write_file(saved_, bytes);
    }
  }
  EXPECT_GT(forged, 30);
}

TEST_F(SavedFile, AnInvalidOverviewIsComputedAgain) {
  save_large();
  const std::string right = run({"analyze", saved_}).out;
  for (const char* forged :
       {"''", "'[]'", "substr(json, 2)", "json_set(json, '$.gains', json('[]'))",
        "json_set(json, '$.gpus.process[0]', 99)",
        "json_remove(json, '$.cited_by_gpus.largest_gaps[0]')",
        "json_set(json, '$.largest_gaps_in_focus.cause[0]', 'x')",
        "json_set(json, '$.graph_step_time_ns', -1)", "json_remove(json, '$.steps')"}) {
    save_large();
    change(std::string("UPDATE stored_overview SET json = ") + forged);
    sqlite::seal(saved_);
    EXPECT_TRUE(has_results()) << forged;
    EXPECT_FALSE(has_overview()) << forged;
  }
  EXPECT_EQ(run({"analyze", saved_}).out, right);
}

TEST_F(SavedFile, EveryViewIsTheSameInPlace) {
  std::vector<std::string> views = {"steps",  "gaps",     "findings",
                                    "layers", "op_table", "critical_path"};
  for (const db::View& view : db::documented_views()) views.push_back(view.name);
  for (const std::string& trace : {trace_with_everything(), trace_of_steps(10)}) {
    save(trace);
    ASSERT_TRUE(is_read_in_place());
    for (const std::string& view : views) {
      const std::string query = "SELECT * FROM " + view;
      EXPECT_EQ(answer(saved_, query), answer(path("trace.json"), query)) << view;
    }
  }
  EXPECT_EQ(answer(saved_, "SELECT count(*) FROM json_each('[1, 2]')"), "2\n");
}

TEST_F(SavedFile, ViewsOfTheAnalysisAgreeWithTheReports) {
  save(trace_of_steps(10));
  const nlohmann::json analysis = json({"analyze", saved_})["runs"][0];
  const auto value = [this](const std::string& query) {
    return json({"sql", saved_, "SELECT (" + query + ") AS v"})["rows"][0]["v"];
  };
  EXPECT_EQ(value("SELECT count(*) FROM Steps"), 5);
  EXPECT_EQ(value("SELECT time_ns FROM steps WHERE number = 2"), analysis["steps"][2]["time_ns"]);
  EXPECT_EQ(value("SELECT sum(duration_ns) FROM gaps"), analysis["gpus"][0]["idle_ns"]);
  EXPECT_EQ(value("SELECT count(*) FROM gaps g JOIN kernels k ON k.id = next_id AND k.start_ns = "
                  "g.end_ns"),
            49);
  EXPECT_EQ(value("SELECT gain_ns FROM findings"), analysis["findings"].at(0)["gain_ns"]);
  EXPECT_EQ(value("SELECT calls FROM op_table WHERE name = 'gemm'"), 25);
  EXPECT_EQ(value("SELECT gpu_total_ns FROM layers"),
            value("SELECT sum(duration_ns) FROM kernels"));
  EXPECT_EQ(value("SELECT sum(ns) FROM critical_path"), json({"path", saved_})["step_time_ns"]);
}

TEST_F(SavedFile, AQueryInPlaceTrustsNothingAndChangesNothing) {
  save(trace_of_steps(10));
  change("DROP VIEW kernels; CREATE VIEW kernels AS SELECT 1; CREATE VIEW theirs AS SELECT 1");
  ASSERT_TRUE(is_read_in_place());
  const std::string bytes = read_file(saved_);
  EXPECT_EQ(answer(saved_, "SELECT count(*) FROM kernels"), "50\n");
  EXPECT_THAT(answer(saved_, "SELECT * FROM theirs"), HasSubstr("SQL: "));
  for (const char* query : {"DELETE FROM main.event", "DELETE FROM steps", "DROP VIEW kernels"})
    EXPECT_THAT(answer(saved_, query), HasSubstr("only queries that read")) << query;
  EXPECT_TRUE(read_file(saved_) == bytes);

  for (const std::string damage : {"parent_id = id", "symbol_id = 999", "duration_ns = -1"}) {
    write_file(saved_, bytes);
    change("UPDATE event SET " + damage);
    EXPECT_THAT(answer(saved_, "SELECT * FROM kernels"),
                HasSubstr(saved_ + ": this .warpsight file is damaged"));
  }
  write_file(saved_, bytes);
  change("INSERT INTO run_metadata VALUES (0, 'command', '\"train --password hunter2\"')");
  EXPECT_THAT(answer(saved_, "SELECT json FROM metadata"), HasSubstr("--password ***"));
}

}  // namespace
}  // namespace warpsight::test
