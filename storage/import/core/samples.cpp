#include "storage/import/core/samples.h"

#include <algorithm>
#include <utility>

#include "base/statistics.h"

namespace warpsight {

void add_sample_of(RunBuilder& builder, const StackSample& sample) {
  if (sample.call_site == kNoCallSite) {
    builder.run().diagnostics.add(DiagnosticCode::Note,
                                  "Samples have an empty stack, so their time is in no function");
  }
  builder.add_stack_sample(sample);
}

void add_periodic_samples(RunBuilder& builder, std::vector<StackSample> samples) {
  std::ranges::stable_sort(
      samples, {}, [](const StackSample& sample) { return std::pair(sample.thread, sample.time); });
  const auto gap_after = [&samples](std::size_t i) -> MaybeNanos {
    if (i + 1 == samples.size() || samples[i + 1].thread != samples[i].thread ||
        !is_time(samples[i].time) || !is_time(samples[i + 1].time))
      return std::nullopt;
    return std::min(samples[i + 1].time - samples[i].time, kMaxDuration);
  };
  std::vector<Nanos> gaps;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (const MaybeNanos gap = gap_after(i); gap > 0) gaps.push_back(*gap);
  }
  if (gaps.empty() && !samples.empty()) {
    builder.run().diagnostics.add(DiagnosticCode::Note,
                                  "No thread was sampled twice, so the samples stand for no time");
  }
  const Nanos period = gaps.empty() ? 0 : median_of(std::move(gaps));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i].weight = std::min(period, gap_after(i).value_or(period));
    add_sample_of(builder, samples[i]);
  }
}

}  // namespace warpsight
