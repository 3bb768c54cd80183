#include "analysis/gpu/accounts.h"

#include "analysis/index/walks.h"

namespace warpsight {
namespace {

// Takes the gaps of one GPU in time order.
class IdleAccountant {
 public:
  IdleAccountant(const Gaps& gaps, GpuAccount& account) : gaps_(gaps), account_(account) {}

  void add(const Gap& gap) {
    const bool is_queued = gap.cause == GapCause::Queued;
    if (!waits_.empty() && !is_queued && gap.thread && gap.next != kNoEvent) {
      Nanos waited = 0;
      for (const Occurrence& wait : waits_) waited += wait.time;
      if (gaps_.time_blocked(gap, {waits_[0].where.begin, gap.span.end}) < waited / 2) {
        caught_up_.insert(caught_up_.end(), waits_.begin(), waits_.end());
      } else {
        count_as_queued(waits_);
      }
      waits_.clear();
    }
    if (is_queued && gap.explained >= kLongWait) {
      waits_.push_back({gap.explained, gap.next, gap.span});
      account_.idle[index_of(GapCause::Launching)].add(
          {gap.span.length() - gap.explained, gap.next, gap.span});
    } else if (gap.explained == gap.span.length() &&
               (is_queued || gap.cause == GapCause::Launching)) {
      account_.idle[index_of(gap.cause)].add({gap.explained, gap.next, gap.span});
    } else {
      const std::array<Gaps::Share, kGapCauseCount> shares = gaps_.divide(gap);
      for (std::size_t cause = 0; cause < kGapCauseCount; ++cause)
        account_.idle[cause].add({shares[cause].time, shares[cause].event, gap.span});
    }
  }

  // A host can be held up in ways that leave no record, so waits are harmless only where the GPU
  // clearly keeps catching up.
  void finish() {
    count_as_queued(waits_);
    Nanos waited = 0;
    for (const Occurrence& wait : caught_up_) waited += wait.time;
    const Nanos for_host = account_.idle_for(GapCause::Launching).total() +
                           account_.idle_for(GapCause::HostWork).total() +
                           account_.idle_for(GapCause::DataLoading).total();
    if (waited / 4 > for_host) return count_as_queued(caught_up_);
    account_.idle[index_of(GapCause::Launching)].add_time(waited);
    account_.harmless_waits = waited;
  }

 private:
  void count_as_queued(const std::vector<Occurrence>& waits) {
    for (const Occurrence& wait : waits) {
      account_.idle[index_of(GapCause::Queued)].add(wait);
      account_.long_waits.add(wait);
    }
  }

  const Gaps& gaps_;
  GpuAccount& account_;
  std::vector<Occurrence> waits_;  // The long ones since the GPU last waited for the host.
  std::vector<Occurrence> caught_up_;
};

}  // namespace

GpuWork::GpuWork(const AnalysedRun& run, const Steps& steps, ProcessId gpu,
                 std::vector<EventId> work)
    : process(gpu),
      events(std::move(work)),
      layers(*run.run->timeline, events),
      gaps(*run.run->timeline, run.host, steps, events) {}

std::vector<GpuWork> work_by_gpu(const AnalysedRun& run, const Steps& steps) {
  std::vector<GpuWork> gpus;
  for (const auto& [gpu, streams] : streams_by_gpu(*run.run->timeline)) {
    std::vector<EventId> work = work_of(*run.run->timeline, streams);
    if (!work.empty()) gpus.emplace_back(run, steps, gpu, std::move(work));
  }
  return gpus;
}

void drop_idle_gpus(std::vector<GpuWork>& gpus, const std::vector<Interval>& windows) {
  const auto busy = [&windows](const GpuWork& gpu) {
    Nanos time = 0;
    for (const Interval window : windows) time += gpu.layers.split(window).busy();
    return time;
  };
  Nanos most = 0;
  for (const GpuWork& gpu : gpus) most = std::max(most, busy(gpu));
  std::erase_if(gpus, [&](const GpuWork& gpu) { return busy(gpu) < most / 10; });
}

GpuAccount account_for(const GpuWork& gpu, const std::vector<Interval>& windows) {
  GpuAccount account;
  IdleAccountant idle(gpu.gaps, account);
  for (const Interval window : windows) {
    const TimeSplit split = gpu.layers.split(window);
    account.split.compute += split.compute;
    account.split.exposed_communication += split.exposed_communication;
    account.split.exposed_copies += split.exposed_copies;
    account.split.idle += split.idle;
    gpu.gaps.visit(window, [&idle](const Gap& gap) { idle.add(gap); });
  }
  idle.finish();
  return account;
}

std::optional<ThreadId> main_thread(const AnalysedRun& run, const Steps& steps) {
  if (steps.thread) return steps.thread;
  const auto rank = [&](const Track& track) {
    return std::pair(entry_for(run.host->data_loading, track.thread).total() > 0,
                     track.events.size());
  };
  const std::span<const Track> tracks = tracks_with(*run.run->timeline, TrackRole::Host);
  if (!tracks.empty()) return std::ranges::max(tracks, {}, rank).thread;
  const auto& samples = run.run->timeline->samples;
  return samples.empty() ? std::nullopt : std::optional(samples[0].thread);
}

std::unique_ptr<const HostLayers> host_layers(const AnalysedRun& run, const Steps& steps) {
  const std::optional<ThreadId> thread = main_thread(run, steps);
  if (!thread) return nullptr;
  const IntervalSet& compiling = steps.steady_count > 0 ? run.host->compiling : run.host->set_up;
  return std::make_unique<const HostLayers>(*run.run->timeline, *run.host, compiling, *thread);
}

HostAccount account_for(const HostLayers& host, const std::vector<Interval>& windows) {
  HostAccount account;
  for (const Interval window : windows) {
    host.visit(window, [&account](HostPart part, Interval span, EventId event) {
      account.parts[index_of(part)].add({span.length(), event, span});
    });
  }
  return account;
}

std::vector<TimePart> parts_of(const TimeSplit& split) {
  return {{"compute", "Compute", split.compute},
          {"exposed_communication", "Exposed communication", split.exposed_communication},
          {"exposed_copies", "Exposed copies", split.exposed_copies},
          {"gpu_idle", "GPU idle", split.idle}};
}

std::vector<TimePart> parts_of(const GpuAccount& account) {
  std::vector<TimePart> parts = parts_of(account.split);
  parts.pop_back();
  for (const GapCause cause : IdRange<GapCause>{0, kGapCauseCount})
    parts.push_back({cause_code(cause), cause_title(cause), account.idle_for(cause).total()});
  return parts;
}

std::vector<TimePart> parts_of(const HostAccount& account) {
  const auto time = [&account](HostPart part) { return account.of(part).total(); };
  return {{"in_ops", "In ops", time(HostPart::InOps)},
          {"outside_ops", "Outside ops", time(HostPart::OutsideOps)},
          {"data_loading", "Data loading", time(HostPart::DataLoading)},
          {"communication", "Communication", time(HostPart::Communication)},
          {"compilation", "Compiling and loading", time(HostPart::Compilation)},
          {"garbage_collection", "Garbage collection", time(HostPart::GarbageCollection)},
          {"profiler_overhead", "The profiler", time(HostPart::Profiler)}};
}

}  // namespace warpsight
