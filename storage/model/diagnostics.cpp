#include "storage/model/diagnostics.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace warpsight {
namespace {

struct Declaration {
  DiagnosticCode code;
  std::string_view name;
  Severity severity;
};

constexpr std::array<Declaration, 11> kDeclarations = {{
    {DiagnosticCode::Repaired, "repaired", Severity::Warning},
    {DiagnosticCode::Truncated, "truncated", Severity::Warning},
    {DiagnosticCode::Untimed, "untimed", Severity::Warning},
    {DiagnosticCode::Unclosed, "unclosed", Severity::Warning},
    {DiagnosticCode::SuspectDuration, "suspect_duration", Severity::Warning},
    {DiagnosticCode::LaunchWithoutKernel, "launch_without_kernel", Severity::Warning},
    {DiagnosticCode::KernelWithoutLaunch, "kernel_without_launch", Severity::Info},
    {DiagnosticCode::AmbiguousLaunch, "ambiguous_launch", Severity::Warning},
    {DiagnosticCode::Dropped, "dropped", Severity::Warning},
    {DiagnosticCode::RowsCut, "rows_cut", Severity::Info},
    {DiagnosticCode::Note, "note", Severity::Info},
}};

const Declaration& declaration_of(DiagnosticCode code) {
  return *std::ranges::find(kDeclarations, code, &Declaration::code);
}

}  // namespace

std::string_view code_name(DiagnosticCode code) {
  return declaration_of(code).name;
}

std::optional<DiagnosticCode> diagnostic_code_named(std::string_view name) {
  for (const Declaration& declaration : kDeclarations) {
    if (declaration.name == name) return declaration.code;
  }
  return std::nullopt;
}

Severity severity_of(DiagnosticCode code) {
  return declaration_of(code).severity;
}

std::string_view severity_name(Severity severity) {
  return severity == Severity::Info ? "info" : "warning";
}

void Diagnostics::add(DiagnosticCode code, std::string_view message, std::string_view place,
                      std::int64_t count) {
  auto entry = std::ranges::find_if(all_, [&](const Diagnostic& known) {
    return known.code == code && known.message == message;
  });
  if (entry == all_.end()) entry = all_.insert(entry, {code, std::string(message)});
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
  add(diagnostic.code, diagnostic.message, {}, diagnostic.count);
  for (const std::string& place : diagnostic.places) {
    add(diagnostic.code, diagnostic.message, place, 0);
  }
}

std::int64_t Diagnostics::count(DiagnosticCode code) const {
  std::int64_t total = 0;
  for (const Diagnostic& diagnostic : all_) {
    if (diagnostic.code == code) total += diagnostic.count;
  }
  return total;
}

}  // namespace warpsight
