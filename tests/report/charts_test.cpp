#include <set>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/names/kernel_classes.h"
#include "report/charts/duration_charts.h"
#include "report/charts/pictures.h"
#include "report/charts/sweep_chart.h"
#include "report/charts/time_charts.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

TEST(Palette, EachClassOfKernelHasAColourOfItsOwn) {
  std::set<Colour> colours = {class_colour("A class of the user's"), kWaitingColour};
  for (const std::string_view each : kKernelClasses) colours.insert(class_colour(each));
  EXPECT_EQ(colours.size(), kKernelClasses.size() + 2);
}

RC_GTEST_PROP(BarChart, NoBarRunsThroughALabel, (const std::vector<std::uint32_t>& times)) {
  std::vector<NamedTime> named;
  named.reserve(times.size());
  for (const std::uint32_t time : times) named.push_back({std::string(time % 90, 'x'), time});
  const double width = *rc::gen::inRange(240, 1200);
  const Drawing chart = bar_chart("Time", named, width, 300);
  RC_ASSERT(chart.height <= 300);
  for (const Drawing::Label& label : chart.labels) {
    RC_ASSERT(label.x + label.width <= width + 0.01);
    for (const Drawing::Box& bar : chart.boxes) {
      const bool same_row = label.middle > bar.y && label.middle < bar.y + bar.height;
      const bool is_beside = label.x >= bar.x + bar.width || label.x + label.width <= bar.x;
      RC_ASSERT(is_beside || !same_row);
    }
  }
}

TEST(SplitBar, ANarrowLegendWrapsAndLosesNoFigure) {
  const Drawing chart = split_bar({{"compute", "Compute", 600},
                                   {"exposed_communication", "Exposed communication", 300},
                                   {"gpu_idle", "GPU idle", 100}},
                                  260);
  EXPECT_EQ(chart.labels.back().text, "100 ns · 10.0 %");
  for (const Drawing::Label& label : chart.labels) {
    EXPECT_LE(label.x + label.width, 260);
    EXPECT_GE(label.width, room_for(label.text));
  }
}

TEST(HeatMap, TheOneHotStepOfManyIsShownAndFound) {
  HeatMap map{"Waits", std::vector<std::string>(20'000, "step")};
  map.columns[12'345] = "the slow step";
  for (const std::size_t run : {4U, 7U})
    map.rows.push_back({run, "rank", std::vector<MaybeNanos>(map.columns.size(), 1)});
  map.rows[1].values[12'345] = 9000;
  const Drawing chart = heat_map_chart(map, kWaitingColour, 600);
  EXPECT_LT(chart.boxes.size(), 400);
  const auto hottest = std::ranges::max(chart.boxes, {}, &Drawing::Box::opacity);
  const std::size_t id = *chart.box_near({hottest.x + 2, hottest.y + 2})->id;
  EXPECT_EQ(run_of_cell(map, id), 7);
  EXPECT_EQ(tip_of_cell(map, id), "rank\nthe slow step\n9.00 µs");
}

TEST(HistogramChart, AClickMeansTheNearestBinWithACall) {
  const Drawing chart =
      histogram_chart({10, 1000, {3, 0, 0, 0, 0, 0, 0, 1}}, Ink::Host, {}, 400, 100);
  EXPECT_EQ(chart.box_near({140, 2})->id, 0);
  EXPECT_EQ(chart.box_near({260, 99})->id, 7);
}

TEST(SweepChart, KnowsGpuTimeByWhatItIsAndNotByItsName) {
  Sweep sweep;
  sweep.metrics = {{"GPU time", {1}}, {"On the device", {2}, true}};
  const SweepPlot first = sweep_plots(sweep)[0];
  ASSERT_EQ(first.series.size(), 2);
  EXPECT_EQ(first.series[1].name, "On the device");
}

TEST(Svg, ShortensALabelAtAWordAndKeepsItWholeInATooltip) {
  Drawing chart{200, 20};
  chart.labels.push_back({"The host launches work too slowly", 0, 10, 135});
  EXPECT_THAT(inline_svg(chart),
              HasSubstr(">The host launches…<title>The host launches work too slowly</title>"));
}

}  // namespace
}  // namespace warpsight::test
