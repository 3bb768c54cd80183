// A sketch may leave events out, but invents none, and hides nothing that could be seen.

#include "storage/model/sketch.h"

#include <random>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/temporary_folder.h"
#include "storage/build/sketcher.h"
#include "storage/document/document.h"
#include "storage/document/sketch_reader.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

struct Drawn {
  std::string thread;
  std::string name;
  Nanos start = 0;  // On the source's clock.
  Nanos duration = 0;
  auto operator<=>(const Drawn&) const = default;
};

std::set<Drawn> drawn_of(const Timeline& timeline) {
  std::set<Drawn> all;
  for (const Track& track : timeline.tracks) {
    for (const EventId event : track.events) {
      all.insert({timeline.thread(track).key, std::string(timeline.name(event)),
                  timeline.origin + timeline.start(event), timeline.duration(event)});
    }
  }
  return all;
}

bool has_one_near(const std::set<Drawn>& sketched, const Drawn& event, Nanos grain) {
  return std::ranges::any_of(sketched, [&](const Drawn& other) {
    return other.thread == event.thread && std::abs(other.start - event.start) <= grain;
  });
}

RC_GTEST_PROP(SketchOfAFile, ShowsAllThatIsWiderThanTwoGrains, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 300).run();
  const Timeline& whole = *run->timeline;
  const TemporaryFolder folder;
  Progress progress;
  db::write_document(std::vector{run}, folder.path() / "run.warpsight", progress);
  db::Outline outline = db::read_outline(folder.path() / "run.warpsight", progress, false);
  const Nanos begin = *rc::gen::inRange<Nanos>(-1000, whole.wall);
  const Interval view{begin, begin + 1 + whole.wall / *rc::gen::inRange<Nanos>(1, 20)};
  const Sketch sketch =
      db::read_sketch(outline, 0, view, *rc::gen::element<std::size_t>(20, 200, 2000), progress);

  const std::set<Drawn> all = drawn_of(whole);
  const std::set<Drawn> sketched = drawn_of(*sketch.run->timeline);
  RC_ASSERT(std::ranges::includes(all, sketched));
  std::int64_t in_view = 0;
  for (const Drawn& event : all) {
    if (!view.contains(event.start - whole.origin)) continue;
    ++in_view;
    RC_ASSERT(has_one_near(sketched, event, sketch.grain));
    // The kernels of this trace overlap, which those of a real stream do not.
    if (sketch.grain == 0 || (event.duration > 2 * sketch.grain && event.name.starts_with("op")))
      RC_ASSERT(sketched.contains(event));
  }
  RC_ASSERT(sketch.events_in_view == in_view);
}

RC_GTEST_PROP(SketchOfAReading, GrowsAndKeepsAllThatOutlastsAGrain, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  RunBuilder builder;
  Sketcher sketcher;
  const SymbolId symbol = builder.symbol_id("op", "cpu_op", Kind::Op);
  std::set<Drawn> all;
  for (Nanos reach = 1000; reach <= 100'000; reach *= 10) {
    for (int i = 0; i < 40; ++i) {
      const Drawn event{std::to_string(random() % 2), "op", static_cast<Nanos>(random()) % reach,
                        static_cast<Nanos>(random() % 100)};
      if (!all.insert(event).second) continue;
      builder.add({builder.thread_id(builder.process_id("1"), event.thread), symbol, event.start,
                   event.duration});
    }
    const Sketch sketch = sketcher.sketch(builder);
    const std::set<Drawn> sketched = drawn_of(*sketch.run->timeline);
    RC_ASSERT(sketch.events_in_view == std::ssize(all));
    RC_ASSERT(std::ranges::includes(all, sketched));
    for (const Drawn& event : all) {
      const bool is_long = event.duration >= sketch.grain;
      RC_ASSERT((is_long ? sketched.contains(event) : has_one_near(sketched, event, sketch.grain)));
    }
  }
}

}  // namespace
}  // namespace warpsight::test
