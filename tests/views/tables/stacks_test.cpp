#include <QTreeView>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/gui/table_driver.h"
#include "views/common/qt_text.h"
#include "views/common/stack_view.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class ShownStacks : public testing::Test, public TableDriver {
 protected:
  ShownStacks() {
    open({qt(source_path("tests/fixtures/version-2.warpsight").string())}, "timeline");
  }
};

TEST_F(ShownStacks, DetailsHaveAFrameALineWithThoseOfLibrariesFolded) {
  click(point_of("aten::mm"));
  EXPECT_THAT(all_labels(), HasSubstr("main\ntrain.py:12\n<module>\ntrain.py:40\n"));
  EXPECT_THAT(all_labels(), Not(HasSubstr("linear.py")));
  press("▸ 1 frame in torch");
  EXPECT_THAT(all_labels(), HasSubstr("forward\nnn/linear.py:5\n"));
  press("▾ 1 frame in torch");
  EXPECT_THAT(all_labels(), Not(HasSubstr("linear.py")));
}

TEST_F(ShownStacks, ATableShowsTheUsersFrames) {
  press_tab("Ops");
  choose("group_by", "By stack");
  EXPECT_THAT(column("op_table", 1), Contains("train.py(12): main < train.py(40): <module>"));
}

TEST_F(ShownStacks, TheCallTreeBeginsWithTheOutermostFrame) {
  press_tab("Call tree");
  EXPECT_EQ(visible<QTreeView>("call_tree")->model()->index(0, 0).data().toString(),
            "train.py(40): <module>");
}

TEST(StackTooltip, HasAFrameALineAndKeepsMarkupAsText) {
  EXPECT_THAT(stack_tooltip("torch/a.py(1): <img>\na.py(2): <module>").toStdString(),
              HasSubstr(">torch/a.py(1): &lt;img&gt;<br><b>a.py(2): &lt;module&gt;</b><"));
}

}  // namespace
}  // namespace warpsight::test
