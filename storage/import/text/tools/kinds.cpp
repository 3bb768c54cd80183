#include "storage/import/text/tools/kinds.h"

#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {

Kind gpu_work_kind(std::string_view name) {
  if (starts_with_any(name,
                      "Memcpy |[CUDA memcpy|[CUDA Unified Memory memcpy|[Unified Memory Memcpy")) {
    return Kind::Memcpy;
  }
  return starts_with_any(name, "Memset |[CUDA memset") ? Kind::Memset : Kind::Kernel;
}

bool is_api_name(std::string_view name) {
  static const Pattern api(R"(^(?:__)?(?:cuda|cu|hip|ur|ze|musa|supa|mtia)[A-Z]\w*(?:\.\.\.|…)?$)");
  return api.occurs_in(name);
}

SummaryRow timed_row(const Row& row, Kind kind, MaybeNanos total) {
  SummaryRow timed{.name = std::string(row.name()),
                   .kind = kind,
                   .calls = row.count("calls"),
                   .min = row.time("min"),
                   .median = row.time("med"),
                   .max = row.time("max")};
  // A range holds other rows, so its time is a total with an unknown self part.
  if (is_gpu_work(kind)) {
    timed.gpu_self = timed.gpu_total = total;
  } else if (kind == Kind::GpuRange) {
    timed.gpu_total = total;
  } else if (kind == Kind::Range) {
    timed.cpu_total = total;
  } else {
    timed.cpu_self = timed.cpu_total = total;
  }
  return timed;
}

}  // namespace warpsight::text
