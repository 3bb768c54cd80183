#include <algorithm>

#include "base/text.h"
#include "storage/build/gpu_builder.h"
#include "storage/import/json/json_document.h"
#include "storage/import/json/json_formats.h"

namespace warpsight {
namespace {

bool is_proton_tree(std::string_view head) {
  const std::string_view key = first_json_key(head, true);
  return (key == "children" || key == "frame" || key == "metrics") && contains(head, "\"frame\"") &&
         contains(head, "\"metrics\"");
}

// Makes a row of each node. A node with a time of its own is a kernel, and the others are scopes.
class ProtonTree {
 public:
  explicit ProtonTree(Run& run) : run_(run) {}

  void read(JsonValue root) {
    Nanos total = 0;
    for (const JsonValue child : root["children"].items())
      total = sum(total, read_node(child).time);
    run_.summary.gpu_time = total;
  }

 private:
  struct Spent {
    Nanos time = 0;
    bool is_kernel = false;
  };

  static Nanos sum(Nanos a, Nanos b) {
    if (a + b > kMaxDuration) throw Error("its times add up to more than 104 days");
    return a + b;
  }

  MaybeNanos time_in(JsonValue value, std::string_view node) {
    const MaybeNanos time = value.integer();
    if (time >= 0 && time <= kMaxDuration) return time;
    run_.diagnostics.add(DiagnosticCode::Dropped, "Nodes have no readable time", node);
    return std::nullopt;
  }

  void read_metrics(JsonValue metrics, SummaryRow& row) {
    for (const auto& [key, value] : metrics.members()) {
      const std::string name = to_lower(key);
      if (name == "time (ns)") {
        row.gpu_self = time_in(value, row.name);
      } else if (name.starts_with("cpu_time (ns)")) {
        row.cpu_total = time_in(value, row.name);
      } else if (name == "count") {
        if (value.integer() >= 0 && value.integer() <= kMaxDuration) row.calls = value.integer();
        if (!row.calls)
          run_.diagnostics.add(DiagnosticCode::Dropped, "Nodes have no readable count", row.name);
      } else if (name != "device_type") {
        row.attributes.push_back({std::string(key), value.printed()});
      }
      // "flops", or with the width of the numbers: "flops16".
      if (name.starts_with("flops") && value.real() > 0 && value.real() < 1e18 &&
          row.flops.value_or(0) < std::int64_t{1} << 61)
        row.flops = row.flops.value_or(0) + value.integer().value_or(0);
    }
  }

  std::string stack() const {
    constexpr std::size_t kLongest = 4096;
    std::string text;
    for (auto frame = path_.rbegin(); frame != path_.rend() && text.size() < kLongest; ++frame)
      text.append(text.empty() ? "" : "\n").append(frame->substr(0, kLongest));
    return text;
  }

  // JsonDocument bounds the depth.
  Spent read_node(JsonValue node) {
    const std::string_view given = node["frame"]["name"].text();
    std::string name(given.empty() ? "(no name)" : given);
    std::ranges::replace(name, '\n', ' ');  // A stack has a frame a line.
    SummaryRow row{.name = name, .stack = stack()};
    read_metrics(node["metrics"], row);
    const bool is_kernel = row.gpu_self > 0;
    Nanos below = 0;
    Nanos launched_here = 0;
    path_.push_back(name);
    for (const JsonValue child : node["children"].items()) {
      const Spent spent = read_node(child);
      below = sum(below, spent.time);
      if (spent.is_kernel) launched_here += spent.time;
    }
    path_.pop_back();
    const Nanos total = sum(below, row.gpu_self.value_or(0));
    row.kind = is_kernel ? Kind::Kernel : contains(name, ".py:") ? Kind::Python : Kind::Range;
    if (!is_kernel) row.gpu_self = launched_here;
    row.gpu_total = is_kernel ? *row.gpu_self : total;
    run_.summary.rows.push_back(std::move(row));
    return {total, is_kernel};
  }

  Run& run_;
  std::vector<std::string_view> path_;
};

void read_proton_devices(JsonValue vendors, Run& run) {
  for (const auto& [vendor, devices] : vendors.members()) {
    for (const auto& [number, device] : devices.members()) {
      DeviceProperties properties{.sms = device["num_sms"].integer()};
      const MaybeInteger capability = device["arch"].integer();
      if (vendor == "CUDA" && capability) {
        properties.major = *capability / 10;
        properties.minor = *capability % 10;
      }
      const std::string architecture = (capability ? "sm_" : "") + device["arch"].printed();
      add_device(run, parse_integer(number).value_or(0), architecture, properties);
    }
  }
}

std::vector<Run> read_proton(Input& input, Importer& /*importer*/) {
  const JsonDocument document(input);
  const std::vector<JsonValue> parts = document.root().items();
  std::vector<Run> runs(1);
  Run& run = runs[0];
  run.format = "proton-tree";
  run.diagnostics = document.diagnostics();
  if (!parts.empty()) ProtonTree(run).read(parts[0]);
  if (parts.size() > 1) read_proton_devices(parts[1], run);
  if (parts.size() > 2)
    run.diagnostics.add(DiagnosticCode::Dropped,
                        "Entries after the tree and its devices are not read");
  if (run.summary.rows.empty()) throw Error("its tree has no scopes and no kernels");
  if (run.summary.gpu_time == 0)
    run.diagnostics.add(DiagnosticCode::Note, "No node of the tree has the metric 'time (ns)'");
  return runs;
}

}  // namespace

Format proton_format() {
  return {is_proton_tree, read_proton};
}

}  // namespace warpsight
