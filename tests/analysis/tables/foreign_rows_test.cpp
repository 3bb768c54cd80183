#include <gtest/gtest.h>

#include "analysis/python/python_index.h"
#include "analysis/tables/op_table.h"
#include "tests/support/files.h"

namespace warpsight {
namespace {

TEST(ForeignRows, SamplesGiveARowForEachFunction) {
  const auto run = test::import_one(R"({"shared":{"frames":[{"name":"f","file":"/a/x.py","line":1},
{"name":"f","file":"/a/x.py","line":2},{"name":"g"}]},"profiles":[{"type":"sampled","unit":"nanoseconds",
"samples":[[0,1],[0,2],[1]],"weights":[5,3,4]}]})");
  const OpTable table = op_table(run, GroupBy::Name);
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(table.rows[0].name, "f (x.py)");
  EXPECT_EQ(table.rows[0].cpu_self, 9);
  EXPECT_EQ(table.rows[0].cpu_total, 12);
  EXPECT_EQ(table.cpu_self, 12);
  EXPECT_TRUE(knows_python(*run.timeline));
}

TEST(ForeignRows, NativeFramesAreNotTakenForPython) {
  const auto run = test::import_one(R"({"traceEvents":[],"stackFrames":{"1":{"name":"main"}},
"samples":[{"tid":1,"ts":1,"sf":1},{"tid":1,"ts":2,"sf":1}]})");
  EXPECT_EQ(op_table(run, GroupBy::Name).cpu_self, 2000);
  EXPECT_FALSE(knows_python(*run.timeline));
}

TEST(ForeignRows, NodesOfATreeAreSummedUnlessStacksAreAskedFor) {
  const std::string kernel =
      R"json({"frame":{"name":"add"},"metrics":{"count":2,"time (ns)":30}})json";
  const auto run =
      test::import_one(R"([{"frame":{},"children":[)" + kernel +
                       R"(,{"frame":{"name":"scope"},"children":[)" + kernel + "]}]}]");
  const OpTable table = op_table(run, GroupBy::Name);
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(table.rows[0].calls, 4);
  EXPECT_EQ(table.rows[0].gpu_self, 60);
  EXPECT_EQ(op_table(run, GroupBy::Stack).rows.size(), 3U);
}

}  // namespace
}  // namespace warpsight
