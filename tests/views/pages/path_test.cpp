#include <QCheckBox>
#include <QMenu>
#include <QSlider>
#include <QTest>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/path/predictions.h"
#include "tests/support/gui/table_driver.h"
#include "views/timeline/context_menu.h"
#include "views/timeline/layout.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

void trigger_what_if(Driver& app, QMenu* menu) {
  const QList<QAction*> actions = menu->actions();
  const auto found = std::ranges::find_if(actions, [](const QAction* each) {
    return each->isVisible() && each->text().startsWith("What if");
  });
  ASSERT_NE(found, actions.end());
  (*found)->trigger();
  menu->close();
  app.settle();
}

TEST(PathPage, DrawsThePathAndFadesTheRest) {
  TableDriver app;
  app.open({app.file("a.json", gemm_beside_collective().json())}, "path");
  EXPECT_THAT(app.label("path_headline"), HasSubstr("GPU compute"));
  EXPECT_EQ(app.column("path_table").at(0), "gemm");
  const TimelineState& state = app.timeline()->state();
  const Timeline& timeline = state.panes[0].scene->timeline();
  EXPECT_TRUE(state.dims_others);
  EXPECT_TRUE(state.panes[0].highlighted.by_event[index_of(event_named(timeline, "gemm"))]);
  EXPECT_FALSE(
      state.panes[0]
          .highlighted.by_event[index_of(event_named(timeline, "ncclDevKernel_AllReduce"))]);
  double longest = 0;
  for (const DisplayList::Layer& layer : lay_out(state).layers) {
    for (const DisplayList::Box& box : layer.boxes) {
      if (box.colour == match_colour()) longest = std::max(longest, box.rect.width());
    }
  }
  EXPECT_NEAR(longest * state.nanos_per_pixel(), 1'009'000, 10'000);
}

TEST(WhatIfPage, OpensFromARowAndFollowsItsSlider) {
  TableDriver app;
  app.open({app.file("a.json", gemm_beside_collective().json())}, "path");
  auto* table = app.visible<TableView>("path_table");
  emit table->customContextMenuRequested(table->visualRect(table->model()->index(0, 0)).center());
  trigger_what_if(app, app.visible<QMenu>());
  EXPECT_THAT(app.all_labels(), HasSubstr("A prediction, not a measurement"));
  EXPECT_THAT(app.label("prediction_headline"), HasSubstr("815.0 µs"));
  EXPECT_EQ(app.timeline()->state().panes.at(1).scene->timeline().wall, 815'000);

  app.visible<QSlider>("speed")->setValue(1);  // Half as fast.
  app.settle();
  EXPECT_THAT(app.label("prediction_headline"), HasSubstr("2.10 ms"));
  app.visible<QCheckBox>("at_roofline")->click();
  app.settle();
  EXPECT_THAT(app.label("prediction_headline"), HasSubstr("no op has a floor"));

  // There is nothing of it to save or to compare with.
  EXPECT_EQ(app.session().runs().size(), 1);
  app.press("Close");
  EXPECT_THAT(app.label("path_headline"), HasSubstr("GPU compute"));
}

TEST(WhatIfPage, OpensFromAnEventAndFromTheOverview) {
  TableDriver app;
  app.open({app.file("a.json", gemm_beside_collective().json())}, "overview");
  EXPECT_THAT(app.label("best_change"), HasSubstr("twice as fast"));
  app.press("Try it");
  EXPECT_THAT(app.label("prediction_headline"), HasSubstr("810.0 µs"));
  app.key(Qt::Key_1, Qt::ControlModifier);
  const Timeline& timeline = app.timeline()->state().panes[0].scene->timeline();
  app.timeline()->selection().select(Pick{0, event_named(timeline, "ncclDevKernel_AllReduce")});
  trigger_what_if(app, new ContextMenu(*app.timeline(), std::nullopt));
  EXPECT_THAT(app.label("prediction_headline"), HasSubstr("no gain"));
}

}  // namespace
}  // namespace warpsight::test
