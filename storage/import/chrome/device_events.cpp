#include "storage/import/chrome/device_events.h"

#include <algorithm>

#include <re2/re2.h>

namespace warpsight::chrome {
namespace {

bool is_named_as_device(const Process& process) {
  static const RE2 name(
      R"((?:^|\] ?)(?:GPU|XPU|NPU|HPU|TPU|MLU|MTIA|MUSA|(?i:PrivateUse1))[ :]\d+$|^DEVICE<)");
  return process.device || RE2::PartialMatch(process.name, name) ||
         RE2::PartialMatch(process.labels, name);
}

// A bit for each kind of event.
using KindSet = unsigned;
constexpr KindSet bit_of(Kind kind) {
  return 1U << index_of(kind);
}
constexpr KindSet kWork = bit_of(Kind::Kernel) | bit_of(Kind::Memcpy) | bit_of(Kind::Memset);
constexpr KindSet kOnlyOnHosts = bit_of(Kind::Op) | bit_of(Kind::Python) | bit_of(Kind::Range);
constexpr KindSet kUnsettled = bit_of(Kind::Api) | bit_of(Kind::Other);

// The threads of devices that have events which would count as the host's. In a container a host
// process can have the pid of a GPU, so a name is not enough.
std::vector<bool> unsettled_threads(const RunBuilder& builder) {
  const Timeline& timeline = builder.unfinished();
  std::vector<KindSet> of_thread(timeline.threads.size());
  for (const EventId event : timeline.all_events())
    of_thread[index_of(builder.thread_of(event))] |= bit_of(timeline.kind(event));
  std::vector<KindSet> of_process(timeline.processes.size());
  for (std::size_t i = 0; i < of_thread.size(); ++i)
    of_process[index_of(timeline.threads[i].process)] |= of_thread[i];
  std::vector<bool> is_device(of_process.size());
  for (std::size_t i = 0; i < of_process.size(); ++i) {
    const bool only_works =
        (of_process[i] & kWork) != 0 && (of_process[i] & bit_of(Kind::Api)) == 0;
    is_device[i] = (of_process[i] & kOnlyOnHosts) == 0 &&
                   (only_works || is_named_as_device(timeline.processes[i]));
  }
  std::vector<bool> unsettled(of_thread.size());
  for (std::size_t i = 0; i < of_thread.size(); ++i) {
    const bool is_stream =
        (of_thread[i] & kWork) != 0 && (of_thread[i] & (kOnlyOnHosts | bit_of(Kind::Api))) == 0;
    unsettled[i] = (of_thread[i] & kUnsettled) != 0 &&
                   (is_stream || is_device[index_of(timeline.threads[i].process)]);
  }
  return unsettled;
}

}  // namespace

void keep_device_events_off_the_host(RunBuilder& builder) {
  const std::vector<bool> unsettled = unsettled_threads(builder);
  if (std::ranges::count(unsettled, true) == 0) return;
  const Timeline& timeline = builder.unfinished();
  for (const EventId event : timeline.all_events()) {
    if (!unsettled[index_of(builder.thread_of(event))] ||
        (bit_of(timeline.kind(event)) & kUnsettled) == 0 ||
        timeline.has_flag(event, kInstant | kAsync | kProfilerMark))
      continue;
    const std::string name(timeline.name(event));
    const std::string category(timeline.strings[timeline.symbol(event).category]);
    const Kind kind = timeline.kind(event) == Kind::Api ? Kind::Sync
                      : category == "collective_comm"   ? Kind::Kernel
                                                        : Kind::GpuRange;
    builder.rename(event, builder.symbol_id(name, category, kind));
    if (kind != Kind::GpuRange) continue;
    builder.run().diagnostics.add(DiagnosticCode::Note,
                                  "Events on a device are of no known category; they are shown as "
                                  "GPU-side ranges, and count as neither GPU nor CPU time",
                                  category.empty() ? name : category);
  }
}

}  // namespace warpsight::chrome
