#include <algorithm>

#include "base/statistics.h"
#include "base/text.h"
#include "storage/import/json/json_document.h"
#include "storage/import/json/json_formats.h"

namespace warpsight {
namespace {

bool is_trtexec_export(std::string_view head) {
  return !first_json_key(head, true).empty() &&
         ((contains(head, "\"averageMs\"") && contains(head, "\"name\"")) ||
          (contains(head, "\"computeMs\"") && contains(head, "\"latencyMs\"")));
}

MaybeNanos milliseconds_in(JsonValue value) {
  const MaybeNanos time = value.scaled(6);
  return time >= 0 && time <= kMaxDuration ? time : std::nullopt;
}

// trtexec runs for a set time, so a quicker engine runs more often and its totals stay the same.
// Only the times of one inference compare.
void read_layers(const std::vector<JsonValue>& entries, Run& run) {
  Nanos total = 0;
  for (const JsonValue entry : entries) {
    if (const auto count = entry["count"].integer(); count && !entry["name"].exists()) {
      run.metadata = {{"inferences", std::to_string(*count)}};
      if (*count > 1) {
        run.diagnostics.add(
            DiagnosticCode::Note,
            "Times are those of one inference, as the mean of " + std::to_string(*count));
      }
      continue;
    }
    const std::string_view name = entry["name"].text();
    const MaybeNanos time = milliseconds_in(entry["averageMs"]);
    if (!time || name.empty() || total + *time > kMaxDuration) {
      run.diagnostics.add(DiagnosticCode::Dropped, "Layers have no name or no readable time", name);
      continue;
    }
    total += *time;
    run.summary.rows.push_back({.name = std::string(name),
                                .kind = Kind::Kernel,
                                .calls = 1,
                                .gpu_self = time,
                                .gpu_total = time,
                                .median = milliseconds_in(entry["medianMs"])});
  }
  if (run.summary.rows.empty()) throw Error("none of its layers has a name and a time (averageMs)");
  run.summary.gpu_time = total;
}

void read_inference_times(const std::vector<JsonValue>& entries, Run& run) {
  for (const auto& [label, key] :
       {std::pair("latency", "latencyMs"), std::pair("GPU compute", "computeMs"),
        std::pair("host to device", "h2dMs"), std::pair("device to host", "d2hMs")}) {
    std::vector<Nanos> times;
    for (const JsonValue entry : entries) {
      if (const MaybeNanos time = milliseconds_in(entry[key])) times.push_back(*time);
    }
    if (times.empty()) continue;
    if (times.size() < entries.size()) {
      run.diagnostics.add(DiagnosticCode::Dropped, "Inferences have no readable time", key,
                          std::ssize(entries) - std::ssize(times));
    }
    std::ranges::sort(times);
    run.measurements.push_back({label,
                                median_of_sorted(times),
                                times[times.size() * 3 / 4] - times[times.size() / 4],
                                {{"inferences", std::to_string(times.size())}}});
  }
  if (run.measurements.empty()) throw Error("none of its inferences has a readable time");
}

std::vector<Run> read_trtexec(Input& input, Importer& /*importer*/) {
  const bool has_layers = contains(input.head(), "\"averageMs\"");
  const JsonDocument document(input);
  std::vector<Run> runs(1);
  runs[0].format = has_layers ? "trtexec-profile" : "trtexec-times";
  runs[0].diagnostics = document.diagnostics();
  (has_layers ? read_layers : read_inference_times)(document.root().items(), runs[0]);
  return runs;
}

}  // namespace

Format trtexec_format() {
  return {is_trtexec_export, read_trtexec};
}

}  // namespace warpsight
