#include "collector/record/doctor.h"

#include <fmt/core.h>

#include "collector/record/installation.h"
#include "collector/record/trial.h"
#include "storage/model/typed_args.h"

namespace warpsight::collector {
namespace {

using Result = Check::Result;

constexpr const char* kTorchProgram = R"(
import os, torch
torch.mm(torch.ones(2, 3), torch.ones(3, 4))
print("libcupti:", os.environ.get("WARPSIGHT_WHEEL_CUPTI", ""))
)";

std::optional<EventId> find_event(const Trial& trial, std::string_view name) {
  if (!trial.run) return std::nullopt;
  for (const EventId event : trial.run->timeline->all_events()) {
    if (trial.run->timeline->name(event) == name) return event;
  }
  return std::nullopt;
}

Check check_nvtx(Progress& progress) {
  const Trial trial = try_recording({probe_program(), "nvtx"}, {.cuda = false}, progress);
  if (find_event(trial, "probe"))
    return {"nvtx", "NVTX ranges", Result::Ok, "a range was recorded"};
  return {"nvtx", "NVTX ranges", Result::Failed,
          trial.said.empty() ? trial.first_warning() : trial.said,
          "Nothing can be recorded. The temporary folder must have room, and lib/warpsight must "
          "not lie on a disk that is mounted with noexec."};
}

void check_torch(const Trial& trial, std::vector<Check>& checks) {
  const std::optional<EventId> op = find_event(trial, "aten::mm");
  if (!trial.has_succeeded) {
    checks.push_back({"torch", "PyTorch ops", Result::Missing, trial.said,
                      "Name the Python that runs your program with --python."});
    return;
  }
  const auto version = [&](std::string_view key) {
    return find_member(trial.run->metadata, key).value_or("(unknown)");
  };
  const std::string versions =
      fmt::format("PyTorch {} in Python {}", version("torch_version"), version("python_version"));
  if (!op) {
    checks.push_back({"torch", "PyTorch ops", Result::Failed,
                      versions + ": " + trial.first_warning(),
                      "CUDA and NVTX are still recorded. Ops appear as NVTX ranges inside 'with "
                      "torch.autograd.profiler.emit_nvtx():'."});
    return;
  }
  checks.push_back({"torch", "PyTorch ops", Result::Ok, versions});
  const std::vector<JsonMember> arguments = trial.run->timeline->arguments(*op);
  const auto add = [&](const char* key, const char* title, bool is_right) {
    checks.push_back({key, title, is_right ? Result::Ok : Result::Failed,
                      is_right ? fmt::format("with --{}", key) : trial.first_warning()});
  };
  add("shapes", "Input shapes",
      read_args<InputArgs>(*trial.run->timeline, *op).shapes.text == "[[2, 3], [3, 4]]");
  add("stacks", "Python stacks", find_member(arguments, "Call stack") == "<string>(3): <module>;");
}

Check check_cupti(const fs::path& library, bool has_gpu, const Progress& progress) {
  Check check{"cupti", "CUPTI", Result::Missing, "libcupti was not found",
              "It comes with the CUDA toolkit (set CUDA_HOME), with PyTorch's CUDA wheels and "
              "with 'pip install nvidia-cuda-cupti'. --cupti names its file."};
  // Some versions crash when there is no driver, which says nothing about them.
  if (!library.empty() && !has_gpu) {
    std::error_code unknown;
    if (fs::is_regular_file(library, unknown))
      return {"cupti", "CUPTI", Result::Ok, library.string() + ", untried without a GPU"};
  }
  for (const fs::path& path : library.empty()
                                  ? std::vector<fs::path>{"libcupti.so.13", "libcupti.so.12"}
                                  : std::vector{fs::absolute(library)}) {
    const Trial trial = try_running({probe_program(), "cupti", path}, progress);
    if (trial.has_succeeded) return {"cupti", "CUPTI", Result::Ok, trial.said};
    if (library.empty()) continue;
    check.result = Result::Failed;
    check.found = trial.said;
  }
  return check;
}

Check check_nvml(const Progress& progress) {
  const Trial trial = try_running({probe_program(), "nvml"}, progress);
  if (trial.has_succeeded) return {"nvml", "Clock and power", Result::Ok, trial.said};
  return {"nvml", "Clock and power", Result::Missing, trial.said,
          "It comes with the driver. A container needs 'utility' in NVIDIA_DRIVER_CAPABILITIES."};
}

}  // namespace

std::vector<Check> examine(const DoctorOptions& options, Progress& progress) {
  std::vector<Check> checks = {{"library", "Collector", Result::Ok, injected_library()},
                               check_nvtx(progress)};
  progress.begin("Trying PyTorch");
  const Trial torch =
      try_recording({options.python.empty() ? "python3" : options.python, "-c", kTorchProgram},
                    {.samples = false, .shapes = true, .stacks = true}, progress);
  check_torch(torch, checks);

  progress.begin("Trying the GPU");
  checks.push_back(check_gpu(progress));
  fs::path cupti = options.cupti;
  if (cupti.empty() && torch.said.starts_with("libcupti: "))
    cupti = torch.said.substr(torch.said.find(' ') + 1);
  if (cupti.empty()) cupti = find_cupti();
  checks.push_back(check_cupti(cupti, checks.back().result == Result::Ok, progress));
  checks.push_back(check_nvml(progress));
  return checks;
}

}  // namespace warpsight::collector
