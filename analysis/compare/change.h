#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/op_table.h"
#include "base/shared_list.h"

// What a comparison is made of: a changed figure, and a changed row.
namespace warpsight {

inline constexpr std::size_t kBefore = 0;
inline constexpr std::size_t kAfter = 1;
inline constexpr std::array kSides = {kBefore, kAfter};
template <class T>
using BothSides = std::array<T, 2>;

// The smallest relative change that matters, unless the user says otherwise.
inline constexpr double kDefaultMinChange = 0.02;

enum class Verdict : std::uint8_t { Faster, Slower, Same, Inconclusive };
enum class Match : std::uint8_t {
  Same,
  Variant,
  Replaced,
  Fused,
  Split,
  Added,
  Removed,
  Unknown,
  Ambiguous,
};

std::string_view verdict_name(Verdict verdict);
std::string_view match_name(Match match);

// How the runs came about, which decides the test.
enum class Design : std::uint8_t {
  Unpaired,
  Paired,     // The sides' first runs belong together, and so on.
  OpenEnded,  // Pairs, whose number depended on how they came out.
};

struct MetricChange {
  // The means of `samples`.
  MaybeNanos before;
  MaybeNanos after;
  // The value in each run. Empty for a side that lacks the figure.
  BothSides<std::vector<Nanos>> samples;
  // With three or more runs a side: the 95 % interval of the change, and the chance of one this
  // large if the true change were too small to matter.
  std::optional<Interval> interval;
  std::optional<double> p_value;
  Verdict verdict = Verdict::Inconclusive;
  Design design = Design::Unpaired;
  bool data_missing = false;  // Lost or unequal data could explain the change.

  MaybeNanos delta() const { return before && after ? MaybeNanos(*after - *before) : std::nullopt; }
  // After over before.
  std::optional<double> ratio() const;
  bool is_called() const { return verdict == Verdict::Faster || verdict == Verdict::Slower; }
};

inline constexpr std::string_view kOutsideAnyOp = "(outside any op)";
inline constexpr std::string_view kSameName = "same name";
inline constexpr std::string_view kSameClass = "same class";

struct RowChange;
// A kernel's row is in the list of kernels, and also below its op and its class.
using RowChanges = SharedList<RowChange>;

// An op, a kernel, or several that were matched as one.
struct RowChange {
  struct Member {
    std::shared_ptr<const std::string> name;  // The op table's, if that has it.
    Kind kind = Kind::Other;
    std::int64_t calls = 0;
    Nanos time = 0;
  };

  std::string name;        // Of the largest member after, or with none before.
  std::string short_name;  // Both sides' names if they differ: "gemm_{128x64 → 64x64}".
  Kind kind = Kind::Other;
  Match match = Match::Same;
  std::string reason;  // Why the two sides were matched, in a few words.
  // Null if the side lacks it.
  std::shared_ptr<const OpRow> before;
  std::shared_ptr<const OpRow> after;
  BothSides<std::vector<Member>> members;  // Largest first.

  // An added or removed row counts as zero where it is absent. Too few samples for a test may be
  // left out.
  MetricChange time;
  MetricChange per_step;    // In a steady step.
  bool by_step = false;     // The headline is step time, which `per_step` explains.
  std::uint32_t ranks = 1;  // That it sums, if it has `on_path`. A path is on one at a time.
  // The share of its calls that one steady step makes. 0 if that is not known.
  BothSides<float> calls_share_of_step{};

  std::vector<std::uint32_t> groups;  // Of the Matching, if the row came from one.
  bool is_of_ops = false;             // Its members are the ops around what was matched.
  RowChanges children;
  std::string layer_path;  // Of a row of layers.
  std::string layer_class;
  // Its time on the critical path of each side's first run, in a step if `by_step`.
  BothSides<MaybeNanos> on_path;

  // The change that ranks the row, and that has its verdict.
  const MetricChange& ranked() const { return by_step ? per_step : time; }
  MetricChange& ranked() { return by_step ? per_step : time; }
  // The mean time of one call, if both sides have calls: in the steady steps if `by_step`, since a
  // first call may set a library up. Calls that launch nothing take no GPU time, and do not count.
  MetricChange per_call() const;
  // Whether enough of it is on either path for its change to matter. Empty if that is unknown.
  std::optional<bool> is_on_path() const;
  bool calls_differ() const { return per_call().delta() && before->calls != after->calls; }
  const std::shared_ptr<const OpRow>& on(std::size_t side) const {
    return side == kBefore ? before : after;
  }
};

std::vector<const RowChange*> first_rows(const RowChanges& rows, std::size_t most);

// The time that rows are compared by.
enum class RowMeasure : std::uint8_t { GpuSelf, CpuSelf, CpuTotal, Median };

}  // namespace warpsight
