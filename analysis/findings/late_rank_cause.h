#pragma once

#include <optional>

#include "analysis/findings/overview.h"
#include "analysis/python/python_profile.h"

namespace warpsight {

// Where Python spent the focus. With a GPU, only the host's work that leaves it idle can make a
// rank late.
CodeTimes code_that_delays(const Overview& overview);

// Says what a late rank did that the ranks that waited for it did not.
class LateRankCause {
 public:
  // `late` must outlive this.
  explicit LateRankCause(const Overview& late) : late_(late) {}

  // `finding` is of the waits of `waiter`.
  void explain(Finding& finding, const Overview& waiter);

 private:
  bool explain_by_parts(Finding& finding, const Overview& waiter, double scale) const;

  const Overview& late_;
  std::optional<CodeTimes> late_code_;
};

}  // namespace warpsight
