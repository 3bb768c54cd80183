#include <unordered_map>

#include "base/text.h"
#include "storage/import/json/json_document.h"
#include "storage/import/rocm/agents.h"
#include "storage/import/rocm/outputs.h"
#include "storage/import/rocm/rocm_builder.h"
#include "storage/import/rocm/rocprofv3.h"

namespace warpsight::rocm {
namespace {

constexpr std::string_view kToolKey = "rocprofiler-sdk-tool";

// Reads the results of one process.
class ResultsReader {
 public:
  ResultsReader(JsonValue results, WindowFilter* filter, Progress& progress)
      : results_(results),
        pid_(results["metadata"]["pid"].integer().value_or(kNoNumber)),
        rocm_(filter),
        progress_(progress) {}

  Run read(const Diagnostics& of_file) && {
    rocm_.run().format = kJsonFormat;
    rocm_.run().diagnostics = of_file;
    read_names();
    read_agents();
    for (const auto& [kind, list] : results_["buffer_records"].members())
      read_records(kind, list.items());
    for (const auto& [kind, list] : results_["callback_records"].members()) {
      if (kind == "counter_collection") {
        read_counters(list);
      } else {
        rocm_.note_unread(kind, std::ssize(list.items()));
      }
    }
    return std::move(rocm_).finish(progress_);
  }

 private:
  struct Domain {
    std::string_view name;
    std::vector<JsonValue> operations;
  };

  // An id is a number, or an object that holds one.
  static std::int64_t handle(JsonValue id) {
    return (id.is_object() ? id["handle"] : id).integer().value_or(kNoNumber);
  }
  static std::array<std::int64_t, 3> sizes(JsonValue size) {
    return {size["x"].integer().value_or(0), size["y"].integer().value_or(0),
            size["z"].integer().value_or(0)};
  }

  void read_names() {
    for (const JsonValue domain : results_["strings"]["buffer_records"].items())
      domains_.push_back({domain["kind"].text(), domain["operations"].items()});
    for (const JsonValue entry : results_["strings"]["marker_api"].items())
      messages_[handle(entry["key"])] = entry["value"].text();
    for (const JsonValue symbol : results_["kernel_symbols"].items())
      kernels_[handle(symbol["kernel_id"])] = symbol;
  }

  void read_agents() {
    constexpr std::int64_t kGpu = 2;
    for (const JsonValue agent : results_["agents"].items()) {
      if (agent["type"].integer() != kGpu) continue;
      const std::int64_t index =
          agent["logical_node_type_id"].integer().value_or(std::ssize(devices_));
      devices_[handle(agent["id"])] = index;
      add_agent(rocm_.run(), index, agent["product_name"].text(),
                [agent](std::string_view key) { return agent[key].integer(); });
    }
  }

  std::int64_t device_of(JsonValue agent) const {
    const auto found = devices_.find(handle(agent));
    return found == devices_.end() ? 0 : found->second;
  }

  std::string_view missing_name() {
    rocm_.run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the file");
    return "(no name)";
  }

  std::pair<std::string_view, std::string_view> domain_and_operation(JsonValue record) {
    const auto kind = static_cast<std::size_t>(handle(record["kind"]));
    const auto operation = static_cast<std::size_t>(handle(record["operation"]));
    if (kind >= domains_.size() || operation >= domains_[kind].operations.size())
      return {"", missing_name()};
    return {domains_[kind].name, domains_[kind].operations[operation].text()};
  }

  std::string_view kernel_name(JsonValue dispatch) {
    const JsonValue symbol = kernels_[handle(dispatch["kernel_id"])];
    for (const char* key : {"formatted_kernel_name", "demangled_kernel_name", "kernel_name"}) {
      if (!symbol[key].text().empty()) return symbol[key].text();
    }
    return missing_name();
  }

  void read_records(std::string_view kind, const std::vector<JsonValue>& records) {
    if (kind != "kernel_dispatch" && kind != "memory_copy" && !kind.ends_with("_api"))
      return rocm_.note_unread(kind, std::ssize(records));
    for (const JsonValue record : records) {
      progress_.check();
      const Span span{record["start_timestamp"].integer(), record["end_timestamp"].integer(),
                      record["correlation_id"]["internal"].integer().value_or(0)};
      if (kind == "kernel_dispatch") {
        read_kernel(record, span);
        continue;
      }
      const auto [domain, operation] = domain_and_operation(record);
      if (kind == "memory_copy") {
        rocm_.add_copy(operation,
                       {device_of(record["src_agent_id"]), device_of(record["dst_agent_id"]),
                        handle(record["stream_id"]), handle(record["bytes"])},
                       span);
        continue;
      }
      const auto message = messages_.find(span.correlation);
      rocm_.add_call(rocm_.gpu().host_thread(pid_, handle(record["thread_id"])), domain, operation,
                     message == messages_.end() ? "" : message->second, span);
    }
  }

  void read_kernel(JsonValue record, const Span& span) {
    const JsonValue info = record["dispatch_info"];
    rocm_.add_kernel(
        kernel_name(info),
        {device_of(info["agent_id"]), handle(record["stream_id"]), handle(info["queue_id"]),
         sizes(info["grid_size"]), sizes(info["workgroup_size"]),
         handle(kernels_[handle(info["kernel_id"])]["arch_vgpr_count"]),
         handle(info["group_segment_size"]), handle(info["private_segment_size"])},
        span);
  }

  void read_counters(JsonValue collections) {
    std::unordered_map<std::int64_t, std::string_view> names;
    for (const JsonValue counter : results_["counters"].items())
      names[handle(counter["id"])] = counter["name"].text();
    for (const JsonValue collection : collections.items()) {
      const JsonValue info = collection["dispatch_data"]["dispatch_info"];
      for (const JsonValue record : collection["records"].items()) {
        const std::string_view name = names[handle(record["counter_id"])];
        rocm_.add_counter(kernel_name(info), handle(info["dispatch_id"]),
                          device_of(info["agent_id"]), name.empty() ? missing_name() : name,
                          record["value"].real().value_or(0));
      }
    }
  }

  JsonValue results_;
  std::int64_t pid_;
  RocmBuilder rocm_;
  Progress& progress_;
  std::vector<Domain> domains_;
  std::unordered_map<std::int64_t, std::string_view> messages_;  // By correlation id.
  std::unordered_map<std::int64_t, JsonValue> kernels_;
  std::unordered_map<std::int64_t, std::int64_t> devices_;
};

std::vector<Run> read_results(Input& input, Importer& importer) {
  const JsonDocument document(input);
  const JsonValue tool = document.root()[kToolKey];
  const std::vector<JsonValue> processes = tool.is_object() ? std::vector{tool} : tool.items();
  if (processes.empty()) throw Error("it has the results of no process");
  std::vector<Run> runs;
  for (const JsonValue results : processes) {
    if (document.is_cut_off() && !results["buffer_records"].exists()) continue;
    WindowFilter* filter = processes.size() == 1 ? input.filter() : nullptr;
    runs.push_back(
        ResultsReader(results, filter, importer.progress()).read(document.diagnostics()));
  }
  if (runs.empty()) throw Error("it is cut off before its first event");
  return runs;
}

}  // namespace

Format json_format() {
  return {[](std::string_view head) { return first_json_key(head, false) == kToolKey; },
          read_results};
}

}  // namespace warpsight::rocm
