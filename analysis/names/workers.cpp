#include "analysis/names/workers.h"

#include <utility>

#include "base/text.h"

namespace warpsight {

std::string_view worker_by_name(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kWorkerMarks[] = {
      {"pt_autograd", "autograd"},        {"autograd::engine::", "autograd"},
      {"AccumulateGrad", "autograd"},     {"pt_data_worker", "data loader"},
      {"): _worker_loop", "data loader"}, {"pt_data_pin", "pin memory"},
      {"_pin_memory_loop", "pin memory"}, {"pt_nccl_watchdg", "NCCL watchdog"},
      {"pt_gloo_runloop", "Gloo"},        {"tqdm/_monitor.py", "progress bar"}};
  for (const auto& [mark, worker] : kWorkerMarks) {
    if (contains(name, mark)) return worker;
  }
  return {};
}

}  // namespace warpsight
