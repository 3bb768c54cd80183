#include "base/name_filter.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/text.h"

namespace warpsight {

NameFilter::NameFilter(const std::string& pattern) {
  if (pattern.empty()) return;
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(to_lower(pattern) != pattern);
  expression_ = std::make_shared<RE2>(pattern, options);
  if (!expression_->ok()) throw Error("not a regular expression: " + expression_->error());
}

bool NameFilter::accepts(std::string_view name) const {
  return !expression_ || RE2::PartialMatch({name.data(), name.size()}, *expression_);
}

}  // namespace warpsight
