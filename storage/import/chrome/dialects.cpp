#include "storage/import/chrome/dialects.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "storage/build/cupti_names.h"
#include "storage/import/chrome/ascend.h"
#include "storage/import/chrome/device_events.h"
#include "storage/import/chrome/onnx_runtime.h"
#include "storage/import/chrome/stack_samples.h"
#include "storage/import/core/device_names.h"

namespace warpsight::chrome {
namespace {

bool is_api_name(std::string_view name) {
  for (const std::string_view prefix : {"cuda", "cu", "hip"}) {
    if (name.size() > prefix.size() && name.starts_with(prefix) &&
        std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0) {
      return true;
    }
  }
  return false;
}

// torch.autograd.profiler before Kineto. It timed ops with CUDA events and saw no kernels.
Kind legacy_kind(const Process& process, const Thread& /*thread*/, std::string_view /*name*/) {
  if (process.key == "CPU functions") return Kind::Op;
  return process.key == "CUDA functions" ? Kind::GpuRange : Kind::Other;
}

Kind jax_kind(const Process& process, const Thread& thread, std::string_view name) {
  if (contains(process.name, "/device:") && !contains(process.name, "/device:CPU"))
    return xla_device_kind(process.name, thread.name, name);
  if (name.starts_with('$')) return Kind::Python;
  return is_api_name(name) ? Kind::Api : Kind::Range;
}

Kind rocprof_kind(const Process& process, const Thread& /*thread*/, std::string_view name) {
  if (process.name == "COPY") return Kind::Memcpy;
  if (process.name.starts_with("GPU")) return gpu_work_named(name);
  if (process.name.ends_with(" API")) return Kind::Api;
  return process.name == "Markers and Ranges" ? Kind::Range : Kind::Other;
}

Kind mtia_kind(std::string_view name) {
  if (name == "event_wait" || name == "event_record") return Kind::Sync;
  return name == "dma_request" ? Kind::Memcpy : gpu_work_named(name);
}

// Intel's unitrace names all but kernels after the call that queued them.
Kind intel_kind(std::string_view name) {
  if (!name.starts_with("zeCommandList") && !name.starts_with("clEnqueue")) return Kind::Kernel;
  if (contains(name, "Fill")) return Kind::Memset;
  return contains(name, "Copy") || contains(name, "Memcpy") || contains(name, "Buffer")
             ? Kind::Memcpy
             : Kind::Sync;
}

struct Dialect {
  std::string_view format;
  bool (*shows_in)(const Process&);
  Kind (*kind_of)(const Process&, const Thread&, std::string_view name);
};

constexpr std::array<Dialect, 3> kDialects = {{
    {"pytorch-trace", [](const Process& process) { return process.key == "CPU functions"; },
     legacy_kind},
    {"jax-trace",
     [](const Process& process) {
       return contains(process.name, "/device:GPU") || contains(process.name, "/device:TPU") ||
              contains(process.name, "/host:CPU");
     },
     jax_kind},
    {"rocprof-trace",
     [](const Process& process) {
       return process.name == "COPY" || process.name == "CPU HIP API" ||
              process.name == "CPU HSA API";
     },
     rocprof_kind},
}};

void classify_by_process(RunBuilder& builder, const Dialect& dialect) {
  const std::vector<Process>& processes = builder.unfinished().processes;
  builder.reclassify([&](const Thread& thread, std::string_view name, Kind so_far) {
    return so_far != Kind::Other
               ? so_far
               : dialect.kind_of(processes[index_of(thread.process)], thread, name);
  });
  for (std::size_t i = 0; i < processes.size(); ++i) {
    Process& process = builder.process(id_at<ProcessId>(i));
    for (const std::string_view prefix : {"GPU:", "GPU", "/device:TPU:"}) {
      if (!process.device) process.device = number_after(process.name, prefix);
    }
  }
}

}  // namespace

void read_top_level(RunBuilder& builder, std::vector<JsonMember> top_level) {
  Run& run = builder.run();
  for (const JsonMember& member : top_level) {
    if (member.key == "baseTimeNanoseconds") {
      const auto base = parse_scaled(json_unquote(member.json), 0);
      if (!base)
        run.diagnostics.add(DiagnosticCode::Repaired,
                            "The base time is not a number, so it is not added");
      builder.set_clock_base(base.value_or(0));
    } else if (member.key == "distributedInfo") {
      run.rank = parse_scaled(find_member(json_members(member.json), "rank").value_or(""), 0);
    } else if (member.key == "deviceProperties") {
      for (const JsonMember& device : json_members(member.json)) {
        if (!device.json.starts_with('{')) continue;
        const auto properties = json_members(device.json);
        const auto index = parse_scaled(find_member(properties, "id").value_or(""), 0);
        run.devices.push_back({index.value_or(static_cast<std::int64_t>(run.devices.size())),
                               find_member(properties, "name").value_or(""), device.json});
      }
    }
  }
  std::erase_if(top_level, [](const JsonMember& member) {
    return member.key == "baseTimeNanoseconds" || member.key == "deviceProperties";
  });
  run.metadata = std::move(top_level);
}

Kind kind_of_category(std::string_view category, std::string_view name) {
  const std::string lower = to_lower(category);
  if (lower == "cpu_op" || lower == "operator") return Kind::Op;
  if (lower == "kernel") return Kind::Kernel;
  if (lower == "gpu_memcpy" || lower == "memcpy") return Kind::Memcpy;
  if (lower == "gpu_memset" || lower == "memset") return Kind::Memset;
  if (lower == "user_annotation") return Kind::Range;
  if (lower == "gpu_user_annotation" || lower == "cuda_profiler_range") return Kind::GpuRange;
  if (lower == "python_function") return Kind::Python;
  if (lower == "cuda_sync" || lower == "xpu_sync" || lower == "cuda_event" ||
      lower == "graph_event_node" || lower == "graph_host_node")
    return Kind::Sync;
  if (lower == "mtia_ccp_events") return mtia_kind(name);
  if (lower == "gpu_op") return intel_kind(name);
  if (lower == "overhead") return Kind::Overhead;
  if (lower == "os_runtime") return Kind::Other;  // System calls, from an exported Nsight run.
  // cuda_runtime and cuda_driver, and those of other accelerators.
  if (category == "Runtime" || lower.ends_with("_runtime") || lower.ends_with("_driver"))
    return Kind::Api;
  return Kind::Other;
}

bool is_profiler_mark(std::string_view category, std::string_view name) {
  if (category == "Trace") return contains(name, "rofiler");
  return category.empty() && (name.starts_with("Iteration Start: ") || name == "Record Window End");
}

std::optional<std::string> name_with_kinds(Kind kind, const std::vector<JsonMember>& arguments) {
  const auto memory = [&](std::string_view key) {
    return cupti::memory_kind_named(find_member(arguments, key).value_or(""));
  };
  if (kind == Kind::Memset) {
    if (memory("memory kind") == 0) return std::nullopt;
    return cupti::memset_name(memory("memory kind"));
  }
  const std::int64_t direction =
      cupti::copy_kind_named(find_member(arguments, "copy kind").value_or(""));
  if (direction == 0) return std::nullopt;
  return cupti::memcpy_name(direction, memory("src kind"), memory("dst kind"));
}

void apply_dialect(RunBuilder& builder, std::vector<JsonMember> top_level) {
  read_stack_samples(builder, top_level);
  read_top_level(builder, std::move(top_level));
  const Timeline& timeline = builder.unfinished();
  const bool has_kinds = std::ranges::any_of(
      timeline.symbols, [](const Symbol& symbol) { return symbol.kind != Kind::Other; });
  builder.run().format = has_kinds ? "pytorch-trace" : "chrome-trace";
  const auto dialect = std::ranges::find_if(kDialects, [&](const Dialect& each) {
    return std::ranges::any_of(timeline.processes, each.shows_in);
  });
  if (dialect != kDialects.end()) {
    builder.run().format = dialect->format;
    classify_by_process(builder, *dialect);
  } else if (is_ascend_trace(timeline)) {
    builder.run().format = kAscendFormat;
    apply_ascend(builder);
  } else if (is_onnx_runtime_trace(timeline)) {
    builder.run().format = kOnnxRuntimeFormat;
    apply_onnx_runtime(builder);
  }
  keep_device_events_off_the_host(builder);
}

}  // namespace warpsight::chrome
