#include "collector/inject/range_steps.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <string_view>

#include <pthread.h>

#include "collector/inject/steps.h"

namespace warpsight::inject {
namespace {

using spool::StepSignal;

// A name's first letters in lower case, so that "Iteration 9" and "iteration_10" are equal.
using Letters = std::array<char, 32>;

Letters letters_of(const char* name) {
  Letters letters{};
  for (std::size_t count = 0; name != nullptr && *name != 0 && count + 1 < letters.size(); ++name) {
    const auto lower = static_cast<char>(*name | 0x20);
    if (lower >= 'a' && lower <= 'z') letters[count++] = lower;
  }
  return letters;
}

// The words are those of names_a_step() in analysis/names, which needs more than libc.
bool are_letters_of_a_step(std::string_view letters) {
  for (const std::string_view prefix : {"", "train", "training", "eval", "test", "global", "time",
                                        "decode", "generation", "inference", "main", "profiler"}) {
    if (!letters.starts_with(prefix)) continue;
    const std::string_view rest(letters.data() + prefix.size(), letters.size() - prefix.size());
    for (const std::string_view word :
         {"step", "iter", "iteration", "batch", "minibatch", "request", "frame"}) {
      if (rest == word) return true;
    }
  }
  return false;
}

// The first name to come a third time marks the rounds of a loop.
class Repeats {
 public:
  bool ends_a_round(const Letters& name) {
    if (leader_ != nullptr) return *leader_ == name;
    const auto ends = std::ranges::count(seen_, name);
    Letters& place = seen_[count_++ % seen_.size()] = name;
    if (ends == 2) leader_ = &place;
    return ends == 2;
  }

 private:
  std::array<Letters, 48> seen_{};
  std::size_t count_ = 0;
  const Letters* leader_ = nullptr;
};

constexpr std::array kSignalAtDepth = {StepSignal::OutermostRange, StepSignal::RangeInOne,
                                       StepSignal::RangeInTwo};

struct RangesOfThread {
  std::array<Letters, kSignalAtDepth.size()> open{};
  std::array<Repeats, kSignalAtDepth.size()> repeats{};
  int depth_of_step = -1;  // Of the outermost open range that calls itself a step.
};

// It is too large for the static block of a library that is loaded late. So it is allocated, and
// freed when its thread ends.
RangesOfThread* ranges_of_this_thread() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit pthread_key_t key = 0;
  static constinit bool has_key = false;
  pthread_once(&once, [] { has_key = pthread_key_create(&key, free) == 0; });
  if (!has_key) return nullptr;
  if (void* known = pthread_getspecific(key)) return static_cast<RangesOfThread*>(known);
  void* memory = malloc(sizeof(RangesOfThread));
  if (memory != nullptr && pthread_setspecific(key, memory) == 0)
    return new (memory) RangesOfThread;
  free(memory);
  return nullptr;
}

}  // namespace

void range_pushed(std::uint16_t depth, const char* name) {
  RangesOfThread* ranges = ranges_of_this_thread();
  if (ranges == nullptr || ranges->depth_of_step >= 0) return;
  const Letters letters = letters_of(name);
  if (depth < ranges->open.size()) ranges->open[depth] = letters;
  if (!are_letters_of_a_step(letters.data())) return;
  ranges->depth_of_step = depth;
  expect_step_signal(StepSignal::NamedRange);
}

void range_popped(std::uint16_t depth) {
  RangesOfThread* ranges = ranges_of_this_thread();
  if (ranges == nullptr) return;
  if (ranges->depth_of_step == depth) {
    ranges->depth_of_step = -1;
    step_ended(StepSignal::NamedRange);
  } else if (ranges->depth_of_step < 0 && depth < ranges->open.size() &&
             ranges->open[depth][0] != 0 &&
             ranges->repeats[depth].ends_a_round(ranges->open[depth])) {
    step_ended(kSignalAtDepth[depth]);
  }
}

}  // namespace warpsight::inject
