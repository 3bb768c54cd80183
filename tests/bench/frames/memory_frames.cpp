#include "tests/bench/frames/memory_frames.h"

#include <QApplication>
#include <QThread>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include "base/units.h"
#include "storage/build/run_builder.h"
#include "views/common/background_task.h"
#include "views/pages/memory/memory_page.h"
#include "views/pages/memory/memory_view.h"

namespace warpsight::bench {
namespace {

// Steps in which 200 lines pile up blocks of random sizes, and free them in reverse. No two columns
// of pixels are alike.
RunPtr simulated_allocations(std::int64_t count) {
  constexpr std::int64_t kInAStep = 20'000;
  RunBuilder builder;
  const ThreadId thread = builder.thread_id(builder.process_id("1"), "1");
  std::vector<CallSiteId> sites(200);
  for (std::size_t i = 0; i < sites.size(); ++i)
    sites[i] = builder.stacks().parse("model.py(" + std::to_string(i + 1) + "): forward");
  std::mt19937 random(static_cast<std::uint32_t>(count));
  for (std::int64_t i = 0; i < count; ++i) {
    const Nanos step = i / kInAStep * kInAStep * 2000;
    const Nanos offset = i % kInAStep * 1000;
    builder.add_allocation(
        {0, thread, static_cast<std::uint64_t>(i + 1),
         static_cast<std::int64_t>(random() % (random() % 500 == 0 ? 1U << 28 : 1U << 18)),
         step + offset, step + kInAStep * 2000 - offset - 1, kNoEvent,
         sites[random() % (1 + random() % sites.size())]});
  }
  Progress progress;
  return std::make_shared<const Run>(std::move(builder).finish(progress));
}

}  // namespace

bool time_memory_frames(std::int64_t allocations, clockid_t clock) {
  const auto time = [clock](const auto& act) {
    const auto now = [clock] {
      timespec moment{};
      clock_gettime(clock, &moment);
      return static_cast<double>(moment.tv_sec) * 1e3 + static_cast<double>(moment.tv_nsec) / 1e6;
    };
    const double began = now();
    act();
    QApplication::processEvents();
    return now() - began;
  };
  const auto profile =
      std::make_shared<const MemoryProfile>(memory_profile(simulated_allocations(allocations), {}));
  MemoryPage page;
  page.resize(1920, 1080);
  page.show();
  double longest_stall = 0;
  const auto settle = [&] {
    while (std::ranges::any_of(page.findChildren<BackgroundTask*>(), &BackgroundTask::is_running)) {
      QThread::msleep(1);
      longest_stall = std::max(longest_stall, time([] {}));
    }
  };
  page.show_profile(profile);
  settle();
  longest_stall = 0;  // The first picture loads the fonts.

  auto* view = page.findChild<MemoryView*>();
  const Interval span = profile->pools.at(0).span;
  std::vector<double> frames;
  for (const double share : {0.3, 0.45, 0.6}) {
    const auto middle = static_cast<Nanos>(share * static_cast<double>(span.length()));
    for (int zoom = 0; zoom < 60; ++zoom) {
      const auto half =
          static_cast<Nanos>(static_cast<double>(span.length()) * std::pow(0.8, zoom));
      for (Nanos pan = 0; pan < 3; ++pan) {
        const Nanos begin = middle - half + pan * half / 8;
        frames.push_back(time([&] { view->show_time({begin, begin + 2 * half}); }));
      }
      if (zoom % 20 != 0) continue;
      emit view->moment_chosen(middle, 0);
      settle();
    }
  }
  std::ranges::sort(frames);
  const auto percentile = [&](std::size_t share) {
    return frames[(frames.size() - 1) * share / 100];
  };
  const bool is_met = percentile(95) <= 16 && longest_stall <= 50;
  std::printf(
      "| Memory page | %s | | %zu | %.1f ms | %.1f ms | %.1f ms | %.1f ms | %.1f ms | %s |\n",
      format_count(allocations, "allocation").c_str(), frames.size(), percentile(50),
      percentile(95), percentile(99), percentile(100), longest_stall, is_met ? "met" : "MISSED");
  return is_met;
}

}  // namespace warpsight::bench
