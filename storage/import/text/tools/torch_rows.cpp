#include "storage/import/text/tools/torch_rows.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>

#include "base/text.h"
#include "storage/import/text/tools/kinds.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

using Names = std::unordered_set<std::string_view>;

constexpr std::string_view kOverheads =
    "Activity Buffer Request|Buffer Flush|Command Buffer Full|Driver Compiler|Instrumentation|"
    "Lazy Function Loading|Resource|Runtime Triggered Module Loading|UVM Activity "
    "Init|Unrecognized";
constexpr std::string_view kRangePrefixes =
    "ProfilerStep|Optimizer.|enumerate(DataLoader)|nccl:|gloo:|## |DistributedDataParallel.|"
    "DataParallel.|FSDP::|FullyShardedDataParallel.|[pl]";
constexpr std::string_view kKernelPrefixes =
    "void |_Z|triton_|ampere_|volta_|turing_|maxwell_|sm70_|sm75_|sm80_|sm86_|sm89_|sm90_|sm100_|"
    "nvjet_|ncclKernel|ncclDevKernel|Cijk_";

// Times are printed to three decimals of the largest unit that they fill.
double rounding_of(Nanos time) {
  return time >= 1'000'000'000 ? 500'000 : time >= 1'000'000 ? 500 : 1;
}

// The sum of printed times. A double cannot overflow, and is exact for months of them.
struct Sum {
  double time = 0;
  double rounding = 0;
  bool is_known = false;

  void add(MaybeNanos printed) {
    if (!printed) return;
    time += static_cast<double>(*printed);
    rounding += rounding_of(*printed);
    is_known = true;
  }
  // How far the sum lies above `total`, or 0 if rounding explains the difference.
  double beyond(Nanos total) const {
    const double difference = time - static_cast<double>(total);
    return std::abs(difference) > rounding + rounding_of(total) ? difference : 0;
  }
};

bool looks_like_kernel(std::string_view name) {
  return starts_with_any(name, kKernelPrefixes) || gpu_work_kind(name) != Kind::Kernel ||
         (contains_any(name, "<|*") &&
          !starts_with_any(name, "<|ProfilerStep|autograd::|torch::autograd"));
}

bool is_on_device(const SummaryRow& row) {
  if (starts_with_any(row.name, "aten::|autograd::|[memory]") || is_api_name(row.name))
    return false;
  const MaybeNanos gpu = row.gpu_self ? row.gpu_self : row.gpu_total;
  if (row.cpu_total.value_or(0) != 0 || row.cpu_self.value_or(0) != 0) return false;
  if (gpu.value_or(0) == 0) return looks_like_kernel(row.name);
  if (row.cpu_total || row.cpu_self) return true;
  // Someone took the CPU columns out. A kernel has no children.
  return looks_like_kernel(row.name) ||
         (row.gpu_self && row.gpu_self == row.gpu_total.value_or(*gpu));
}

// Since ops have been named "aten::x", a plain name is most likely the user's own label.
Kind host_kind(const SummaryRow& row, bool ops_have_namespaces, const Names& gpu_ranges) {
  const std::string_view name = row.name;
  if (is_api_name(name)) return Kind::Api;
  if (is_one_of(name, kOverheads)) return Kind::Overhead;
  if (is_one_of(name, "[memory]|[OutOfMemory]")) return Kind::Other;
  if (starts_with_any(name, "nn.Module: |<built-in ") || contains(name, ".py("))
    return Kind::Python;
  if (starts_with_any(name, kRangePrefixes) || gpu_ranges.contains(name)) return Kind::Range;
  const bool is_op =
      !ops_have_namespaces || row.gpu_self.value_or(0) > 0 ||
      contains_any(name, "::|Backward|Function") ||
      starts_with_any(name, "triton_|TorchDynamo|Torch-Compiled|record_param_comms|detach");
  return is_op ? Kind::Op : Kind::Range;
}

// In a cut list, a range's row on the GPU can lack the host row that gives it away. It still shows,
// since the kernels then add up to more than the footer.
void find_ranges_by_total(Summary& summary) {
  Sum work;
  std::vector<SummaryRow*> suspects;
  for (SummaryRow& row : summary.rows) {
    if (!is_gpu_work(row.kind) || !row.gpu_self) continue;
    work.add(row.gpu_self);
    if (!looks_like_kernel(row.name) && !contains_any(row.name, "kernel|Kernel|("))
      suspects.push_back(&row);
  }
  std::ranges::sort(suspects, {}, [](const SummaryRow* row) { return *row->gpu_self; });
  while (!suspects.empty() && work.beyond(*summary.gpu_time) > 0) {
    // The smallest that explains all of the excess, or else the largest.
    const double excess =
        work.beyond(*summary.gpu_time) - work.rounding - rounding_of(*summary.gpu_time);
    const auto chosen = std::partition_point(
        suspects.begin(), suspects.end() - 1,
        [&](const SummaryRow* row) { return static_cast<double>(*row->gpu_self) < excess; });
    (*chosen)->kind = Kind::GpuRange;
    work.time -= static_cast<double>(*(*chosen)->gpu_self);
    suspects.erase(chosen);
  }
}

// Old versions print GPU columns of zeros for a run in which the GPU was not profiled.
void forget_unmeasured_gpu(Summary& summary) {
  const auto has_gpu_time = [](const SummaryRow& row) {
    return row.gpu_self.value_or(0) != 0 || row.gpu_total.value_or(0) != 0;
  };
  if (summary.gpu_time.value_or(0) != 0 || std::ranges::any_of(summary.rows, has_gpu_time)) return;
  summary.gpu_time.reset();
  for (SummaryRow& row : summary.rows) row.gpu_self = row.gpu_total = std::nullopt;
}

void classify_device_rows(Summary& summary) {
  Names on_host;
  for (const SummaryRow& row : summary.rows) {
    if (!is_on_device(row)) on_host.insert(row.name);
  }
  for (SummaryRow& row : summary.rows) {
    if (!is_on_device(row)) continue;
    // A range has a row on each side. So has a Triton kernel, whose launcher bears its name.
    const bool is_range = starts_with_any(row.name, kRangePrefixes) ||
                          (on_host.contains(row.name) && !looks_like_kernel(row.name));
    row.kind = is_range ? Kind::GpuRange : gpu_work_kind(row.name);
    row.cpu_self = row.cpu_total = std::nullopt;
    if (!row.gpu_self) row.gpu_self = row.gpu_total;
    if (!row.gpu_total) row.gpu_total = row.gpu_self;
  }
  if (summary.gpu_time) find_ranges_by_total(summary);
}

}  // namespace

void classify_torch_rows(Summary& summary) {
  forget_unmeasured_gpu(summary);
  classify_device_rows(summary);
  Names gpu_ranges;
  bool ops_have_namespaces = false;
  for (const SummaryRow& row : summary.rows) {
    if (row.kind == Kind::GpuRange) gpu_ranges.insert(row.name);
    ops_have_namespaces = ops_have_namespaces || row.name.starts_with("aten::");
  }
  for (SummaryRow& row : summary.rows) {
    if (row.kind == Kind::Other) row.kind = host_kind(row, ops_have_namespaces, gpu_ranges);
  }
}

void check_torch_totals(const Summary& summary, Diagnostics& diagnostics) {
  Sum cpu;
  Sum work;
  Sum work_and_ranges;
  Sum credited_to_ops;
  for (const SummaryRow& row : summary.rows) {
    const bool on_device = is_gpu_work(row.kind) || row.kind == Kind::GpuRange;
    cpu.add(row.cpu_self);
    if (is_gpu_work(row.kind)) work.add(row.gpu_self);
    (on_device ? work_and_ranges : credited_to_ops).add(row.gpu_self);
  }
  // The oldest tables have no device rows. Some versions count the ranges in the footer.
  const Sum& gpu = work.is_known ? work : credited_to_ops;
  const bool cpu_is_short = summary.cpu_self && cpu.is_known && cpu.beyond(*summary.cpu_self) < 0;
  const bool gpu_is_short = summary.gpu_time && gpu.is_known && gpu.beyond(*summary.gpu_time) < 0 &&
                            work_and_ranges.beyond(*summary.gpu_time) != 0;
  if (cpu_is_short || gpu_is_short) {
    diagnostics.add(DiagnosticCode::RowsCut,
                    "The rows add up to less than the table's total, so the list was cut; print it "
                    "with row_limit=-1 to see all");
  }
}

}  // namespace warpsight::text
