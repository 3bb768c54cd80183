#include "analysis/run/platform.h"

#include <span>
#include <utility>

#include "analysis/names/traits.h"

namespace warpsight {
namespace {

using Term = std::pair<std::string_view, std::string_view>;

constexpr Term kHipTerms[] = {{"CUDA graphs", "HIP graphs"},
                              {"CUDA calls", "HIP calls"},
                              {"cudaMallocHost", "hipHostMalloc"}};
constexpr Term kOtherDeviceTerms[] = {
    {"kernels: CUDA graphs", "kernels: graph capture if the device has it"},
    {"CUDA graphs", "graphs"},
    {"CUDA calls", "calls of the runtime"},
    {", cudaMallocHost", ""}};
constexpr Term kXlaTerms[] = {
    {"fusion (torch.compile)", "more work in one compiled function"},
    {"(.item(), .cpu(), print, synchronize), and copy with non_blocking=True,",
     "(block_until_ready, print, conversion to NumPy),"},
    {"pin_memory=True, ", ""}};

struct Signs {
  bool cuda = false;
  bool hip = false;
  bool other_runtime = false;
  bool xla = false;

  void add(std::string_view name, Kind kind) {
    if (kind == Kind::Range) xla |= name.starts_with("PjRt") || name.starts_with("PJRT_");
    // Importers put made-up names in brackets.
    if (kind != Kind::Api || name.starts_with('(')) return;
    (name.starts_with("hip")              ? hip
     : has_trait(name, Trait::DriverCall) ? cuda
                                          : other_runtime) = true;
  }
};

Signs signs_in(const Run& run) {
  Signs signs{.hip = run.format.starts_with("rocprof"),
              .other_runtime = run.format == "ascend-trace",
              .xla = run.format == "xplane"};
  for (const SummaryRow& row : run.summary.rows) signs.add(row.name, row.kind);
  if (!run.timeline) return signs;
  for (const Symbol& symbol : run.timeline->symbols)
    signs.add(run.timeline->strings[symbol.name], symbol.kind);
  return signs;
}

void replace_terms(std::string& text, std::span<const Term> terms) {
  for (const auto& [usual, own] : terms) {
    if (const std::size_t at = text.find(usual); at != std::string::npos)
      text.replace(at, usual.size(), own);
  }
}

}  // namespace

std::string in_terms_of(const Run& run, std::string_view advice) {
  const Signs signs = signs_in(run);
  std::string text(advice);
  if (signs.hip) {
    replace_terms(text, kHipTerms);
  } else if (signs.other_runtime && !signs.cuda) {
    replace_terms(text, kOtherDeviceTerms);
  }
  if (signs.xla) replace_terms(text, kXlaTerms);
  return text;
}

}  // namespace warpsight
