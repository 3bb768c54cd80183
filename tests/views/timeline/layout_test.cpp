#include "views/timeline/layout.h"

#include <QAbstractItemModelTester>
#include <QPainter>
#include <random>

#include <gtest/gtest.h>

#include "tests/support/traces.h"
#include "views/tables/table_model.h"
#include "views/timeline/canvas.h"

namespace warpsight::test {
namespace {

TimelineState state_of(const Trace& trace) {
  const ScenePtr scene = std::make_shared<const Scene>(trace.run());
  TimelineState state{.panes = {{scene}}, .rows = scene->rows(), .size = {1190, 600}};
  state.restack();
  state.show_time(0, 1e18);
  return state;
}

DisplayList::Layer events_of(const TimelineState& state) {
  DisplayList::Layer layer{state.tracks_area()};
  for (const Row& row : state.rows) {
    if (row.is_track) row.kind->draw(state, row, layer);
  }
  return layer;
}

TEST(Layout, BoxesAreBoundedByPixelsAndNotByEvents) {
  Trace trace;
  for (int i = 0; i < 30'000; ++i) trace.op("op" + std::to_string(i % 7), 10 * i, 1 + i % 9);
  const std::size_t boxes = events_of(state_of(trace)).boxes.size();
  EXPECT_GT(boxes, 0);
  EXPECT_LE(boxes, 1000);
}

TEST(Layout, EveryEventLeavesAMarkAtAnyZoom) {
  for (std::uint32_t seed = 0; seed < 10; ++seed) {
    TimelineState state = state_of(random_trace(seed, 1500));
    state.show_time(state.span / 3, state.span / (1 + seed * seed));
    const DisplayList::Layer layer = events_of(state);
    for (const EventId event : state.panes[0].scene->timeline().all_events()) {
      const QRectF place = *state.rect_of({0, event});
      if (place.height() < 3 || !place.intersects(state.tracks_area())) continue;
      const auto is_near = [&](const DisplayList::Box& box) {
        return box.rect.intersects(place.adjusted(-2, 0, 2, 0));
      };
      ASSERT_TRUE(std::ranges::any_of(layer.boxes, is_near)) << "seed " << seed;
    }
  }
}

TEST(Layout, NothingIsDrawnWhereNoEventIs) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    TimelineState state = state_of(random_trace(seed, 500));
    state.show_time(state.span / 4, state.span / (1 + seed * seed));
    std::vector<QRectF> places;
    for (const EventId event : state.panes[0].scene->timeline().all_events())
      places.push_back(state.rect_of({0, event})->adjusted(-3, -1, 3, 1));
    for (const DisplayList::Box& box : events_of(state).boxes) {
      for (const double x : {box.rect.left(), box.rect.center().x(), box.rect.right()}) {
        const QPointF point(x, box.rect.center().y());
        if (!state.tracks_area().contains(point)) continue;
        ASSERT_TRUE(
            std::ranges::any_of(places, [&](const QRectF& place) { return place.contains(point); }))
            << "seed " << seed;
      }
    }
  }
}

TEST(Raster, FillsBoxesAsQPainterDoes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same cases on every run.
  std::mt19937 random(1);
  DisplayList list{qRgb(20, 30, 40), {{QRectF(10, 10, 170, 70)}}};
  for (int i = 0; i < 300; ++i) {
    const int top = i / 20 * 6;
    list.layers[0].boxes.push_back({QRectF(static_cast<int>(random() % 200), top,
                                           static_cast<int>(random() % 9), i < 100 ? 5 : 9),
                                    static_cast<QRgb>(random())});
  }
  for (const double scale : {1, 2}) {
    QImage own(QSize(200, 100) * scale, QImage::Format_RGB32);
    own.setDevicePixelRatio(scale);
    QImage expected = own.copy();
    paint_frame(own, list);
    expected.fill(list.background);
    QPainter painter(&expected);
    painter.setClipRect(list.layers[0].clip);
    for (const DisplayList::Box& box : list.layers[0].boxes)
      painter.fillRect(box.rect, QColor::fromRgba(box.colour));
    painter.end();
    int worst = 0;
    for (qsizetype i = 0; i < own.sizeInBytes(); ++i)
      worst = std::max(worst, std::abs(own.constBits()[i] - expected.constBits()[i]));
    EXPECT_LE(worst, 4);
  }
}

TEST(Layout, ALabelThatIsCutEndsInAnEllipsis) {
  const DisplayList::Layer layer =
      events_of(state_of(Trace().op(std::string(200, 'n'), 0, 100).op("whole", 100, 900)));
  ASSERT_EQ(layer.texts.size(), 2);
  EXPECT_TRUE(layer.texts[0].text.endsWith(u'…'));
  EXPECT_LE(text_width(layer.texts[0].text, TextStyle::Small), 100);
  EXPECT_EQ(layer.texts[1].text, "whole");
}

TEST(Layout, ALabelIsShortenedAtAWordAndKeepsItsNumber) {
  const DisplayList::Layer layer = events_of(
      state_of(Trace().op("model.layers.12.self_attention.projection", 0, 140).op("b", 140, 860)));
  EXPECT_EQ(layer.texts.at(0).text.toStdString(), "model…12…projection");
}

TEST(Layout, TheGpuIsInViewAtAnyScrollAndAPointHitsWhatIsDrawnThere) {
  Trace trace;
  for (int i = 0; i < 80; ++i) trace.op("op" + std::to_string(i), i, 1000 - 2 * i);
  // Streams that do little come before the one that matters.
  for (int stream = 0; stream < 7; ++stream) {
    for (int lane = 0; lane < 2; ++lane) trace.on(0, stream).slice("kernel", "idle", 150 + lane, 9);
  }
  trace.on(100, 100).kernel("gemm", 100, 200, 500).kernel("relu", 110, 700, 50);
  TimelineState state = state_of(trace.kernel("add", 120, 750, 50));
  for (Row& row : state.rows) row.set_open(true);
  state.restack();
  const Pick gemm{0, event_named(state.panes[0].scene->timeline(), "gemm")};
  for (int y = 0; y <= state.stack.height - state.tracks_area().height(); y += 7) {
    state.scroll_to(y);
    ASSERT_TRUE(state.tracks_area().contains(*state.rect_of(gemm))) << y;
    ASSERT_EQ(state.pick_at(state.rect_of(gemm)->center()), gemm) << y;
  }
}

TEST(Scene, NamesWorkersAndGivesAnEmptyCounterLittleHeight) {
  Trace trace;
  trace.op("aten::mm", 0, 10).on(100, 101).op("torch::autograd::AccumulateGrad", 0, 10);
  trace.on(100, 102).slice("python_function",
                           "torch/utils/data/_utils/pin_memory.py(9): _pin_memory_loop", 0, 10);
  trace.event(R"({"ph": "C", "name": "zero", "pid": 100, "ts": 1, "args": {"value": 0}})");
  const TimelineState state = state_of(trace);
  ASSERT_EQ(state.rows.size(), 5);
  EXPECT_EQ(state.rows[2].name, "autograd");
  EXPECT_EQ(state.rows[3].name, "pin memory");
  EXPECT_EQ(state.rows[4].height, Row::kPlainHeight);
}

TEST(Renderer, AutoTakesOpenGlOnlyOnHardware) {
  EXPECT_EQ(best_renderer("NVIDIA GeForce RTX 4090/PCIe/SSE2"), Renderer::OpenGl);
  EXPECT_EQ(best_renderer("llvmpipe (LLVM 15.0.6, 256 bits)"), Renderer::Raster);
  EXPECT_EQ(best_renderer(std::nullopt), Renderer::Raster);
}

TEST(TableModel, SortsByValueWithUnknownLastAndKeepsQtsRules) {
  const Grid grid{{{"name", "Name", Unit::Name}, {"time", "Time", Unit::Duration}},
                  {{"unknown", Cell()}, {"long", Nanos{2'000'000}}, {"short", Nanos{900'000}}}};
  TableData tree = table_data(grid);
  tree.has_children = [](std::size_t row) { return row == 1; };
  tree.children = [&](std::size_t /*row*/) { return table_data(grid); };
  TableModel model;
  const QAbstractItemModelTester tester(&model,
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  model.set_data(tree, order_rows(tree, {}));
  const QPersistentModelIndex child = model.index(2, 0, model.index(1, 0));
  for (const Qt::SortOrder order : {Qt::AscendingOrder, Qt::DescendingOrder}) {
    model.sort(1, order);
    EXPECT_EQ(model.index(0, 0).data(), order == Qt::AscendingOrder ? "short" : "long");
    EXPECT_EQ(model.index(2, 0).data(), "unknown");
    EXPECT_EQ(child.parent().data(), "long");
  }
}

}  // namespace
}  // namespace warpsight::test
