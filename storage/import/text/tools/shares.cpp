#include "storage/import/text/tools/shares.h"

#include "base/text.h"

namespace warpsight::text {
namespace {

constexpr std::int64_t kWhole = 100'000;

// A share is only a check, so a bad one does not cost its row.
std::optional<std::int64_t> share_of(const Row& row) {
  const auto quantity = split_quantity(row.text("time%"));
  if (!quantity) return std::nullopt;
  try {
    return parse_scaled(row.style.plain(quantity->number), 3);
  } catch (const BadValue&) {
    return std::nullopt;
  }
}

}  // namespace

void Shares::add(const Row& row) {
  const auto share = share_of(row);
  is_complete_ = is_complete_ && share && *share >= 0 && *share <= kWhole;
  if (!is_complete_) return;
  sum_ += *share;
  ++rows_;
  while (*share % last_digit_ != 0) last_digit_ /= 10;
}

void Shares::check(Diagnostics& diagnostics) {
  // Some versions of nsys round down, so each row may lack a whole last digit.
  if (is_complete_ && rows_ > 0 && sum_ + rows_ * last_digit_ < kWhole) {
    diagnostics.add(DiagnosticCode::RowsCut,
                    "The rows add up to less than 100 %, so the list was cut");
  }
  *this = {};
}

}  // namespace warpsight::text
