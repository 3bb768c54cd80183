#include "storage/model/saved_diagnostics.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace warpsight {
namespace {

// Far beyond any real run's. They keep sums from overflowing, and reading quick.
constexpr std::int64_t kLargestCount = std::int64_t{1} << 32;
constexpr std::size_t kMostEntries = 1000;

std::vector<JsonMember> elements(std::string_view json) {
  const bool is_array = json.starts_with('[') && json_value_length(json) == json.size();
  return is_array ? json_members(json) : std::vector<JsonMember>();
}

Diagnostics read_diagnostics(std::string_view json) {
  Diagnostics diagnostics;
  std::vector<JsonMember> entries = elements(json);
  entries.resize(std::min(entries.size(), kMostEntries));
  for (const JsonMember& entry : entries) {
    if (!entry.json.starts_with('{')) continue;
    const std::vector<JsonMember> members = json_members(entry.json);
    const auto text = [&](std::string_view key) { return find_member(members, key).value_or(""); };
    // A code of a later version may well mean that data is missing.
    Diagnostic diagnostic{
        diagnostic_code_named(text("code")).value_or(DiagnosticCode::Dropped),
        valid_utf8(text("message")),
        std::clamp<std::int64_t>(parse_scaled(text("count"), 0).value_or(1), 0, kLargestCount)};
    for (const JsonMember& place : elements(text("places")))
      diagnostic.places.push_back(json_unquote(place.json));
    if (!diagnostic.message.empty()) diagnostics.add(diagnostic);
  }
  return diagnostics;
}

// How often an intact export causes each diagnostic again. Any more is damage to the export itself.
std::map<DiagnosticCode, std::int64_t> shown_again(const Diagnostics& saved) {
  std::map<DiagnosticCode, std::int64_t> counts;
  for (const DiagnosticCode code :
       {DiagnosticCode::Untimed, DiagnosticCode::Unclosed, DiagnosticCode::SuspectDuration,
        DiagnosticCode::LaunchWithoutKernel, DiagnosticCode::KernelWithoutLaunch,
        DiagnosticCode::AmbiguousLaunch})
    counts[code] = saved.count(code);
  // An event with an impossible time is exported with none.
  counts[DiagnosticCode::Untimed] += saved.count(DiagnosticCode::SuspectDuration);
  return counts;
}

}  // namespace

std::string places_json(const Diagnostic& diagnostic) {
  std::string places;
  for (const std::string& place : diagnostic.places)
    places.append(places.empty() ? "" : ",").append(json_quote(place));
  return "[" + places + "]";
}

std::string diagnostics_json(const Diagnostics& diagnostics) {
  std::string list;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    list.append(list.empty() ? "" : ",")
        .append(json_object({{"code", json_quote(code_name(diagnostic.code))},
                             {"message", json_quote(diagnostic.message)},
                             {"count", std::to_string(diagnostic.count)},
                             {"places", places_json(diagnostic)}}));
  }
  return "[" + list + "]";
}

void restore_diagnostics(Run& run) {
  const auto member = std::ranges::find(run.metadata, kDiagnosticsKey, &JsonMember::key);
  if (member == run.metadata.end()) return;
  Diagnostics all = read_diagnostics(member->json);
  std::erase_if(run.metadata, [](const JsonMember& each) { return each.key == kDiagnosticsKey; });
  std::map<DiagnosticCode, std::int64_t> known = shown_again(all);
  for (Diagnostic found : run.diagnostics.all()) {
    const std::int64_t repeated = std::min(found.count, known[found.code]);
    known[found.code] -= repeated;
    found.count -= repeated;
    if (found.count > 0) all.add(found);
  }
  run.diagnostics = std::move(all);
}

}  // namespace warpsight
