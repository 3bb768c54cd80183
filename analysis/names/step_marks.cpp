#include "analysis/names/step_marks.h"

#include <array>

#include <re2/re2.h>

#include "base/ids.h"
#include "base/text.h"

namespace warpsight {
namespace {

using Count = std::optional<std::int64_t>;

// Nine digits are enough for any count, and keep sums from overflowing.
Count count_in(std::string_view text, const RE2& pattern) {
  std::string digits;
  const bool found =
      RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), pattern, &digits);
  return found && digits.size() <= 9 ? parse_integer(digits) : Count();
}

std::optional<StepLoad> load_of(std::int32_t prefilling, std::int32_t decoding, Count tokens) {
  if (prefilling == 0 && decoding == 0) return std::nullopt;
  const StepKind kind = prefilling == 0 ? StepKind::Decode
                        : decoding == 0 ? StepKind::Prefill
                                        : StepKind::Mixed;
  return StepLoad{kind, std::int64_t{prefilling} + decoding,
                  !tokens && kind == StepKind::Decode ? decoding : tokens};
}

// execute_context_1(512)_generation_31(31), or execute_543_context_1(sq512sk…)_generation_31(sq31…)
std::optional<EngineMark> vllm_mark(const std::string& name) {
  static const RE2 mark(R"((?:^|:)execute_(\d*)_?context_(\d+)(.*)_generation_(\d+)(.*))");
  static const RE2 number(R"((\d+))");
  std::string total;
  std::array<std::int32_t, 2> requests{};
  std::array<std::string, 2> details;
  if (!RE2::PartialMatch(name, mark, &total, &requests[0], &details[0], &requests[1], &details[1]))
    return std::nullopt;
  Count tokens = count_in(total, number);
  const Count prefilled = count_in(details[0], number);
  const Count decoded = count_in(details[1], number);
  if (!tokens && prefilled && decoded) tokens = *prefilled + *decoded;
  const std::optional<StepLoad> load = load_of(requests[0], requests[1], tokens);
  if (!load) return std::nullopt;
  static const RE2 keys(R"(\dsk(\d+))");
  const Count context = count_in(details[1], keys);
  return EngineMark{"vLLM",
                    *load,
                    {},
                    context ? Count(*context + count_in(details[0], keys).value_or(0)) : Count()};
}

// step[DECODE bs=32], step[prefill bs=15 toks=15360]
std::optional<EngineMark> sglang_mark(const std::string& name) {
  static const RE2 mark(R"((?:^|:)step\[([A-Za-z]\w*)[ ,\]])");
  static const RE2 batch(R"(\bbs=(\d+))");
  static const RE2 tokens(R"(\btok(?:en)?s=(\d+))");
  std::string mode;
  if (!RE2::PartialMatch(name, mark, &mode)) return std::nullopt;
  mode = to_lower(mode);
  StepLoad load{.batch = count_in(name, batch), .tokens = count_in(name, tokens)};
  // A draft model's pass belongs to the step of the model that verifies it.
  if (!load.batch || mode == "idle" || mode.starts_with("draft")) return std::nullopt;
  if (mode == "decode" || mode == "target_verify") load.kind = StepKind::Decode;
  if (contains(mode, "extend") || contains(mode, "prefill")) load.kind = StepKind::Prefill;
  if (mode == "mixed") load.kind = StepKind::Mixed;
  if (mode == "decode" && !load.tokens) load.tokens = load.batch;
  return EngineMark{"SGLang", load};
}

// [Executor] _forward_step 12: 1 ctx reqs, 31 gen reqs
std::optional<EngineMark> tensorrt_mark(const std::string& name) {
  static const RE2 mark(R"(\[Executor\] _forward_step.*?(\d+) ctx reqs.*?(\d+) gen reqs)");
  static const RE2 number(R"(_forward_step (\d+):)");
  static const RE2 context_tokens(R"((\d+) ctx tokens)");
  std::int32_t prefilling = 0;
  std::int32_t decoding = 0;
  if (!RE2::PartialMatch(name, mark, &prefilling, &decoding)) return std::nullopt;
  Count tokens = count_in(name, context_tokens);
  if (tokens) *tokens += decoding;
  const std::optional<StepLoad> load = load_of(prefilling, decoding, tokens);
  return load ? std::optional(EngineMark{"TensorRT-LLM", *load, count_in(name, number)})
              : std::nullopt;
}

}  // namespace

std::string_view step_kind_name(StepKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"", "prefill", "decode", "mixed"};
  return kNames[index_of(kind)];
}

std::optional<EngineMark> engine_mark(std::string_view name) {
  constexpr std::size_t kLongestMark = 300;
  if (name.size() > kLongestMark) return std::nullopt;
  if (contains(name, "_generation_")) return vllm_mark(std::string(name));
  if (contains(name, "step[")) return sglang_mark(std::string(name));
  if (contains(name, "_forward_step")) return tensorrt_mark(std::string(name));
  return std::nullopt;
}

std::optional<std::int64_t> step_number(std::string_view name) {
  constexpr std::string_view kPrefix = "ProfilerStep#";
  return name.starts_with(kPrefix) ? parse_integer(name.substr(kPrefix.size())) : std::nullopt;
}

bool is_step_mark(std::string_view name) {
  return step_number(name) || name == kAnyProfilerStep || engine_mark(name);
}

bool names_a_step(std::string_view name) {
  static const RE2 pattern(
      R"((?i)(\w*:)?[#\s]*)"
      R"(((train|training|eval|test|global|time|decode|generation|inference|main)[ _.-]?)?)"
      R"((step|iter|iteration|batch|minibatch|request|frame|model_run)[\d\s_#:=/()\[\]-]*)");
  return RE2::FullMatch(re2::StringPiece(name.data(), name.size()), pattern);
}

bool names_no_step(std::string_view name) {
  static const RE2 pattern(
      R"((?i)layer|block|stage|expert|attn|attention|mlp|ffn|conv|norm|linear|gemm|matmul|)"
      R"(epoch|warm|::|nccl|gloo|cublas|cudnn|\{|Optimizer\.|DataLoader|dynamo|compile)");
  return RE2::PartialMatch(re2::StringPiece(name.data(), name.size()), pattern);
}

std::string without_numbers(std::string_view name) {
  static const RE2 number(R"(\d+)");
  std::string text(name);
  RE2::GlobalReplace(&text, number, "N");
  return text;
}

}  // namespace warpsight
