#include "base/statistics.h"

#include <algorithm>
#include <cmath>

namespace warpsight {
namespace {

template <class T>
Nanos select_in(std::vector<T>& values, std::size_t rank, std::size_t settled) {
  const auto first = values.begin() + static_cast<std::ptrdiff_t>(settled);
  const auto wanted = values.begin() + static_cast<std::ptrdiff_t>(rank);
  if (wanted == first) std::iter_swap(wanted, std::min_element(first, values.end()));
  if (wanted > first) std::nth_element(first, wanted, values.end());
  return *wanted;
}

}  // namespace

// The duration with `rank` shorter ones before it, where the first `settled` are the shortest.
Nanos Durations::select(std::size_t rank, std::size_t settled) {
  const std::size_t shorts = short_.size();
  return rank < shorts ? select_in(short_, rank, settled)
                       : select_in(long_, rank - shorts, std::max(settled, shorts) - shorts);
}

void Durations::absorb(Durations& other) {
  if (short_.capacity() < other.short_.capacity()) short_.swap(other.short_);
  short_.reserve(short_.size() + other.short_.size());
  short_.insert(short_.end(), other.short_.begin(), other.short_.end());
  long_.insert(long_.end(), other.long_.begin(), other.long_.end());
  other = {};
}

Spread Durations::spread() && {
  const std::size_t count = size();
  if (count == 0) return {};
  const Nanos lower_middle = select((count - 1) / 2, 0);
  const Nanos upper_middle = select(count / 2, (count - 1) / 2 + 1);
  const Nanos p95 = select((count * 95 + 99) / 100 - 1, count / 2 + 1);

  // Sums of distances from the median keep their digits, where sums of squares would not.
  double sum = 0;
  double squares = 0;
  Nanos min = p95;
  Nanos max = p95;
  const auto add_up = [&](const auto& values) {
    for (const Nanos duration : values) {
      const auto distance = static_cast<double>(duration - upper_middle);
      sum += distance;
      squares += distance * distance;
      min = std::min(min, duration);
      max = std::max(max, duration);
    }
  };
  add_up(short_);
  add_up(long_);
  *this = {};
  Spread spread{min, (lower_middle + upper_middle + 1) / 2, p95, max};
  const auto n = static_cast<double>(count);
  if (count > 1)
    spread.deviation = saturated(std::sqrt(std::max(0.0, squares - sum * sum / n) / (n - 1)));
  return spread;
}

std::int64_t median_of(std::vector<std::int64_t> values) {
  return values.empty() ? 0 : select_in(values, values.size() / 2, 0);
}

MaybeNanos mean_of(const std::vector<Nanos>& values) {
  if (values.empty()) return std::nullopt;
  long double sum = 0;
  for (const Nanos value : values) sum += static_cast<long double>(value);
  return std::llround(sum / static_cast<long double>(values.size()));
}

std::int64_t saturated(double value) {
  return std::llround(std::clamp(value, -9e18, 9e18));
}

}  // namespace warpsight
