#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What the name of a range says about steps.
namespace warpsight {

// What a step of a language model does. Any other step is Plain.
enum class StepKind : std::uint8_t { Plain, Prefill, Decode, Mixed };
std::string_view step_kind_name(StepKind kind);  // "decode"; empty for Plain.

// How much a step had to do. Only steps of equal load compare.
struct StepLoad {
  StepKind kind = StepKind::Plain;
  std::optional<std::int64_t> batch;  // Requests.
  std::optional<std::int64_t> tokens;

  bool decodes() const { return kind == StepKind::Decode || kind == StepKind::Mixed; }
  auto operator<=>(const StepLoad&) const = default;
};

// The mark that a serving engine puts around a step.
struct EngineMark {
  std::string_view engine;  // "vLLM"
  StepLoad load;
  std::optional<std::int64_t> number;
  std::optional<std::int64_t> context;  // The tokens that its requests attend to, summed.
};

// What an engine's mark says. Empty for any other name, and for a round in which the engine had no
// request.
std::optional<EngineMark> engine_mark(std::string_view name);
// The name of the one row that all of the profiler's marks count in.
inline constexpr std::string_view kAnyProfilerStep = "ProfilerStep*";
// The N of "ProfilerStep#N".
std::optional<std::int64_t> step_number(std::string_view name);
// Whether the profiler or an engine made the range, so that it is no part of the program's work.
bool is_step_mark(std::string_view name);

// Whether a range calls itself a step: "step", "train_step 12", "Iteration #3"
bool names_a_step(std::string_view name);
// Whether a range is known to repeat without being a step: "layer 3", "DecoderBlock", "epoch".
bool names_no_step(std::string_view name);
// `name` with "N" for each number, so that "iteration 9" and "iteration 10" are calls of one range.
std::string without_numbers(std::string_view name);

}  // namespace warpsight
