#include "storage/model/diagnostics.h"

#include <algorithm>
#include <array>

#include "storage/model/text.h"

namespace warpsight {
namespace {

struct Declaration {
  Trouble trouble;
  std::string_view code;
  Severity severity;
};

constexpr std::array<Declaration, 11> kDeclarations = {{
    {Trouble::Repaired, "repaired", Severity::Warning},
    {Trouble::Truncated, "truncated", Severity::Warning},
    {Trouble::Untimed, "untimed", Severity::Warning},
    {Trouble::Unclosed, "unclosed", Severity::Warning},
    {Trouble::SuspectDuration, "suspect_duration", Severity::Warning},
    {Trouble::LaunchWithoutKernel, "launch_without_kernel", Severity::Warning},
    {Trouble::KernelWithoutLaunch, "kernel_without_launch", Severity::Info},
    {Trouble::AmbiguousLaunch, "ambiguous_launch", Severity::Warning},
    {Trouble::Dropped, "dropped", Severity::Warning},
    {Trouble::RowsCut, "rows_cut", Severity::Info},
    {Trouble::Note, "note", Severity::Info},
}};

const Declaration& declaration_of(Trouble trouble) {
  return *std::ranges::find(kDeclarations, trouble, &Declaration::trouble);
}

}  // namespace

std::string_view trouble_code(Trouble trouble) {
  return declaration_of(trouble).code;
}

std::optional<Trouble> trouble_with_code(std::string_view code) {
  for (const Declaration& declaration : kDeclarations) {
    if (declaration.code == code) return declaration.trouble;
  }
  return std::nullopt;
}

Severity severity_of(Trouble trouble) {
  return declaration_of(trouble).severity;
}

std::string_view severity_name(Severity severity) {
  return severity == Severity::Info ? "info" : "warning";
}

void Diagnostics::add(Trouble trouble, std::string_view message, std::string_view place,
                      std::int64_t count) {
  auto entry = std::ranges::find_if(all_, [&](const Diagnostic& known) {
    return known.trouble == trouble && known.message == message;
  });
  if (entry == all_.end()) entry = all_.insert(entry, {trouble, std::string(message)});
  entry->count += count;
  if (place.empty() || entry->places.size() == kMaxPlaces) return;
  constexpr std::size_t kLongest = 120;
  std::string shown = valid_utf8(place.substr(0, kLongest));
  if (place.size() > kLongest) shown += "…";
  if (std::ranges::find(entry->places, shown) == entry->places.end()) {
    entry->places.push_back(std::move(shown));
  }
}

void Diagnostics::add(const Diagnostic& diagnostic) {
  add(diagnostic.trouble, diagnostic.message, {}, diagnostic.count);
  for (const std::string& place : diagnostic.places) {
    add(diagnostic.trouble, diagnostic.message, place, 0);
  }
}

std::int64_t Diagnostics::count(Trouble trouble) const {
  std::int64_t total = 0;
  for (const Diagnostic& diagnostic : all_) {
    if (diagnostic.trouble == trouble) total += diagnostic.count;
  }
  return total;
}

}  // namespace warpsight
