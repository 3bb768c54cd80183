#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/model/ids.h"
#include "storage/model/kind.h"

namespace warpsight {

// A named value as the source printed it.
struct Attribute {
  std::string name;
  std::string text;

  bool operator==(const Attribute&) const = default;
};

// One row of a printed table, as printed. GPU work has its time in both gpu_self and gpu_total.
struct SummaryRow {
  std::string name;
  Kind kind = Kind::Other;
  std::optional<std::int64_t> calls;
  MaybeNanos cpu_self;
  MaybeNanos cpu_total;
  MaybeNanos gpu_self;
  MaybeNanos gpu_total;
  // Of one call.
  MaybeNanos min;
  MaybeNanos median;
  MaybeNanos max;
  // In bytes; negative when more was freed than allocated.
  std::optional<std::int64_t> cpu_memory_self;
  std::optional<std::int64_t> cpu_memory_total;
  std::optional<std::int64_t> gpu_memory_self;
  std::optional<std::int64_t> gpu_memory_total;
  std::optional<std::int64_t> flops;
  std::string shapes;
  std::string stack;  // A frame a line, innermost first.
  // Further columns that cannot be worked out from those above.
  std::vector<Attribute> attributes;

  bool operator==(const SummaryRow&) const = default;
};

// What is left of a run when only a table of it was kept.
struct Summary {
  std::vector<SummaryRow> rows;
  // The printed totals. They can exceed the sum of the rows, since tables are often cut.
  MaybeNanos cpu_self;
  MaybeNanos gpu_time;

  bool operator==(const Summary&) const = default;
};

// The result of a benchmark.
struct Measurement {
  std::string label;
  Nanos median = 0;
  MaybeNanos iqr;
  std::vector<Attribute> attributes;

  bool operator==(const Measurement&) const = default;
};

// A hardware counter or another reading, of a kernel or of a device.
struct Metric {
  std::string kernel;                  // Empty for a reading of a device.
  std::optional<std::int64_t> launch;  // Tells launches of one kernel apart, as the source does.
  std::string device;
  std::string section;
  std::string name;
  std::string text;             // As printed.
  std::optional<double> value;  // Empty when the text is not a number.
  std::string unit;             // Of `value`, without a prefix, so that kernels compare.

  bool operator==(const Metric&) const = default;
};

}  // namespace warpsight
