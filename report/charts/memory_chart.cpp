#include "report/charts/memory_chart.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr double kTickLetters = 11;
constexpr double kMarksHeight = 18;

Nanos time_at_share(Interval time, double share) {
  return time.begin +
         std::llround(static_cast<double>(time.length()) * std::clamp(share, 0.0, 1.0));
}

double x_of_time(const MemoryChart& chart, Nanos time) {
  return chart.plot.left +
         share_of(time - chart.time.begin, chart.time.length()) * chart.plot.width();
}

double y_of_bytes(const MemoryChart& chart, std::int64_t bytes) {
  return std::round(chart.plot.y_of(share_of(bytes, chart.top)));
}

void add_memory_axes(MemoryChart& chart) {
  Drawing& out = chart.drawing;
  const Plot& plot = chart.plot;
  std::int64_t step = 1;
  while (step <= chart.top / 6) step *= 2;
  for (std::int64_t bytes = 0; bytes <= chart.top; bytes += step) {
    const double y = y_of_bytes(chart, bytes);
    out.boxes.push_back({plot.left, y, plot.width(), 1, Ink::Quiet, 0.2});
    out.labels.push_back(
        {format_bytes(bytes), 0, y, plot.left - 8, Ink::Quiet, Align::Right, kTickLetters});
  }
  constexpr double kRoom = 110;
  const auto ticks = std::max<Nanos>(static_cast<Nanos>(plot.width() / kRoom), 1);
  Nanos pitch = 1;  // 1, 2, 5, 10, ...
  for (int i = 0; pitch <= chart.time.length() / ticks; ++i)
    pitch = i % 3 == 1 ? pitch / 2 * 5 : pitch * 2;
  for (Nanos tick = chart.time.begin / pitch; tick <= chart.time.end / pitch; ++tick) {
    const double x = std::round(x_of_time(chart, tick * pitch));
    const std::string text = format_time(tick * pitch, pitch);
    if (x < plot.left || x + room_for(text, kTickLetters) / 2 > out.width) continue;
    out.boxes.push_back({x, plot.bottom, 1, 4, Ink::Quiet});
    out.labels.push_back(
        {text, x - kRoom / 2, plot.bottom + 12, kRoom, Ink::Quiet, Align::Centre, kTickLetters});
  }
}

// A box stands for all its equal neighbours.
void add_memory_bands(MemoryChart& chart, const MemoryBands& bands, const MemoryChartView& view) {
  std::vector<Drawing::Box>& boxes = chart.drawing.boxes;
  std::array<std::optional<std::size_t>, MemoryBands::kMostBands + 1> last_box;
  const auto add = [&](std::size_t lane, const Drawing::Box& box) {
    if (box.height <= 0) return;
    if (last_box[lane]) {
      Drawing::Box& last = boxes[*last_box[lane]];
      if (last.y == box.y && last.height == box.height && last.x + last.width == box.x) {
        last.width += 1;
        return;
      }
    }
    last_box[lane] = boxes.size();
    boxes.push_back(box);
  };
  std::optional<double> last_reserved;
  for (int column = 0; column < static_cast<int>(chart.plot.width()); ++column) {
    const double x = chart.plot.left + column;
    const Interval time = chart.column_at(x);
    const MemoryBands::State state = bands.highest_in(time);
    auto& tops = chart.columns.emplace_back();
    std::int64_t below = 0;
    for (std::size_t band = 0; band < tops.size(); ++band) {
      below += state.bytes[band];
      tops[band] = y_of_bytes(chart, below);
      if (view.paints_bands) continue;
      const double bottom = band == 0 ? chart.plot.bottom : tops[band - 1];
      add(band,
          {x, tops[band], 1, bottom - tops[band], band_colour(bands, band), view.opacity_of(band)});
    }
    if (const double reserved = bands.pool().reserved.within(time).high; reserved >= 0) {
      const double y = y_of_bytes(chart, std::llround(reserved));
      const double from = std::exchange(last_reserved, y).value_or(y);
      add(MemoryBands::kMostBands,
          {x, std::min(y, from) - 1, 1, std::abs(y - from) + 1, Ink::Text});
    }
  }
}

void add_memory_marks(MemoryChart& chart, const MemoryPool& pool, const Steps& steps,
                      const MemoryChartView& view) {
  Drawing& out = chart.drawing;
  const Plot& plot = chart.plot;
  const auto is_in_view = [&](Nanos time) {
    return time >= chart.time.begin && time <= chart.time.end;
  };
  double free_from = plot.left;
  for (const Step& step : steps.all) {
    const double left = std::max(x_of_time(chart, step.span.begin), plot.left);
    const double right = std::min(x_of_time(chart, step.span.end), plot.right);
    if (left < free_from || right <= left) continue;
    const std::string name = fmt::format("step {}", step.number);
    const double room = room_for(name, kTickLetters);
    if (left + 4 + room > out.width) break;
    if (is_in_view(step.span.begin)) out.boxes.push_back({std::round(left), 1, 1, 10, Ink::Quiet});
    out.labels.push_back({name, left + 4, 6, room, Ink::Quiet, Align::Left, kTickLetters});
    free_from = left + room + 16;
  }
  double last_x = -1;
  for (const MemoryPool::Failure& failure : pool.failures) {
    const Nanos time = pool[failure.request].allocated.value_or(0);
    const double x = std::round(x_of_time(chart, time));
    if (is_in_view(time) && std::exchange(last_x, x) != x)
      out.boxes.push_back({x - 1, plot.top, 2, plot.bottom - plot.top, Ink::Slower});
  }
  if (view.moment && is_in_view(*view.moment)) {
    out.boxes.push_back({std::floor(x_of_time(chart, *view.moment)), plot.top, 1,
                         plot.bottom - plot.top, Ink::Text});
  }
  if (is_in_view(pool.peak_time))
    out.paths.push_back(
        flag_at({x_of_time(chart, pool.peak_time), y_of_bytes(chart, pool.peak) - 1}));
}

Drawing memory_legend(const MemoryBands& bands, double width) {
  std::vector<LegendEntry> entries;
  entries.reserve(bands.bands().size() + 3);
  for (std::size_t band = 0; band < bands.bands().size(); ++band)
    entries.push_back({bands.bands()[band].name, band_colour(bands, band)});
  entries.push_back({"peak", Ink::Slower, LegendEntry::Mark::Flag});
  if (!bands.pool().failures.empty()) entries.push_back({"failed allocation", Ink::Slower});
  if (!bands.pool().reserved.empty())
    entries.push_back({"— reserved", Ink::Text, LegendEntry::Mark::None});
  return legend(entries, width);
}

}  // namespace

Colour band_colour(const MemoryBands& bands, std::size_t band) {
  if (band >= bands.bands().size() || !bands.bands()[band].group) return kOtherMemoryColour;
  const MemoryKind kind = bands.bands()[band].kind;
  if (kind == MemoryKind::Unknown) return kUnknownMemoryColour;
  return memory_colour(bands.grouping() == MemoryGrouping::Kind ? index_of(kind) - 1 : band);
}

Interval MemoryChart::column_at(double x) const {
  const double column = std::floor(std::clamp(x - plot.left, 0.0, plot.width() - 1));
  const Nanos begin = time_at_share(time, column / plot.width());
  const bool is_last = column + 1 >= plot.width();
  return {begin, std::max(time_at_share(time, (column + 1) / plot.width()) + (is_last ? 1 : 0),
                          begin + 1)};
}

std::optional<std::size_t> MemoryChart::band_at(const MemoryBands::State& state, double y) const {
  std::int64_t below = 0;
  for (std::size_t band = 0; band < state.bytes.size() && y <= plot.bottom; ++band) {
    below += state.bytes[band];
    if (state.bytes[band] > 0 && y >= y_of_bytes(*this, below)) return band;
  }
  return std::nullopt;
}

MemoryChart memory_chart(const MemoryBands& bands, const Steps& steps, const MemoryChartView& view,
                         double width, double height) {
  const MemoryPool& pool = bands.pool();
  const Drawing key = memory_legend(bands, std::max(width - kAxisWidth, 1.0));
  const std::int64_t highest =
      std::max({pool.peak, pool.most_reserved().value_or(0), std::int64_t{1}});
  MemoryChart chart{
      {width, height},
      {kAxisWidth, kMarksHeight, std::max(std::floor(width) - 6, kAxisWidth + 1),
       std::max(std::floor(height - key.height - kAxisHeight - 4), kMarksHeight + 40)},
      highest + highest / 20,
      {view.time.begin, std::max(view.time.end, view.time.begin + 1)}};
  add_memory_axes(chart);
  add_memory_bands(chart, bands, view);
  add_memory_marks(chart, pool, steps, view);
  chart.drawing.place(key, kAxisWidth, chart.plot.bottom + kAxisHeight + 4);
  return chart;
}

Drawing segments_chart(const MemoryBands& bands, const MemoryMoment& moment, double width,
                       double height) {
  constexpr double kPitch = 16;
  std::int64_t total = 0;
  for (const SegmentUse& segment : moment.segments) total += segment.bytes;
  if (total == 0 || width < 1) return {};
  const double lines = std::max(std::floor(height / kPitch) - 1, 1.0);
  const double scale = lines * width / static_cast<double>(total);
  Drawing chart{width, lines * kPitch};
  // From one place to another on the long line that is wrapped.
  const auto add = [&](double from, double to, Drawing::Box box) {
    to = std::min(to, lines * width);
    while (to - from > 1e-3) {
      const double line = std::floor(from / width + 1e-9);
      box.x = from - line * width;
      box.y = line * kPitch;
      box.width = std::min(to - from, width - box.x);
      box.height = kPitch - 3;
      chart.boxes.push_back(box);
      from += box.width;
    }
  };
  double start = 0;
  for (std::size_t i = 0; i < moment.segments.size(); ++i) {
    const SegmentUse& segment = moment.segments[i];
    const double length = static_cast<double>(segment.bytes) * scale;
    const double end = start + length - (length > 4 ? 2 : 0);
    add(start, end,
        {.paint = Ink::Line,
         .tip = fmt::format("Segment of {}: {} in {}", format_bytes(segment.bytes),
                            format_bytes(segment.used),
                            format_count(std::ssize(segment.blocks), "block")),
         .id = i});
    double painted = start;
    for (const MemoryPool::Block block : segment.blocks) {
      const Allocation& made = bands.pool()[block];
      const double from = start + static_cast<double>(made.address - segment.address) * scale;
      // However small, a block shows: it keeps its whole segment reserved.
      const double to =
          std::min(from + std::max(static_cast<double>(made.bytes) * scale, 1.0), end);
      if (to < painted + 0.5) continue;
      add(std::max(from, painted), to,
          {.paint = band_colour(bands, bands.band_of_source(block.source))});
      painted = to;
    }
    start += length;
  }
  chart.place(legend({{"segments, largest first", Ink::Quiet, LegendEntry::Mark::None},
                      {"unused", Ink::Line}},
                     width),
              0, chart.height);
  return chart;
}

}  // namespace warpsight
