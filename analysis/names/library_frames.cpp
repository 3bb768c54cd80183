#include "analysis/names/library_frames.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

#include "analysis/names/short_name.h"
#include "base/text.h"

namespace warpsight {
namespace {

// clang-format off
constexpr std::string_view kKnownPackages[] = {
    "PIL", "accelerate", "aiter", "apex", "datasets", "deepspeed", "diffusers", "einops",
    "flash_attn", "flashinfer", "huggingface_hub", "jax", "lightning", "lightning_fabric",
    "megatron", "numpy", "pandas", "peft", "pytorch_lightning", "ray", "safetensors", "scipy",
    "sgl_kernel", "sglang", "sympy", "timm", "tokenizers", "torch", "torchaudio", "torchvision",
    "tqdm", "transformer_engine", "transformers", "triton", "trl", "vllm", "xformers"};
// clang-format on

// The parts of the standard library that are often on a stack, and that users seldom name a file
// of their own after.
// clang-format off
constexpr std::string_view kStandardModules[] = {
    "_collections_abc.py", "_weakrefset.py", "abc.py", "asyncio", "collections", "concurrent",
    "contextlib.py", "copy.py", "copyreg.py", "ctypes", "dataclasses.py", "enum.py",
    "functools.py", "genericpath.py", "http", "importlib", "inspect.py", "json", "linecache.py",
    "logging", "multiprocessing", "os.py", "pathlib", "pathlib.py", "pickle.py", "posixpath.py",
    "queue.py", "random.py", "re", "re.py", "runpy.py", "selectors.py", "shutil.py", "socket.py",
    "ssl.py", "subprocess.py", "tempfile.py", "threading.py", "traceback.py", "typing.py",
    "urllib", "warnings.py", "weakref.py", "zipfile", "zipfile.py"};
// clang-format on

constexpr auto kFrameworks =
    std::to_array<std::string_view>({"deepspeed", "diffusers", "lightning", "megatron",
                                     "pytorch_lightning", "sglang", "transformers", "trl", "vllm"});

// The recorder's own modules wrap imports, compilations and steps.
bool is_recorders(std::string_view file) {
  return file.substr(file.find_last_of('/') + 1).starts_with("_warpsight");
}

// Code that was typed in has no file either, but it is the user's.
bool is_generated(std::string_view file) {
  return (file.starts_with('<') && !file.starts_with("<stdin") && !file.starts_with("<ipython") &&
          !file.starts_with("<python-input")) ||
         contains(file, "torchinductor_") || contains(file, "/inductor_cache/");
}

std::string_view first_folder(std::string_view path) {
  return path.substr(0, path.find_first_of("/\\"));
}

// Images install a library from its checkout: /workspace/sglang/python/sglang, /opt/vllm/vllm.
std::string_view package_in_checkout(std::string_view file) {
  if (!file.starts_with('/')) return {};
  std::string_view before;
  std::string_view last;
  for (std::size_t end = 0; (end = file.find('/')) != std::string_view::npos;
       file.remove_prefix(end + 1)) {
    const std::string_view folder = file.substr(0, end);
    const bool is_package =
        folder == last || (folder == before && (last == "python" || last == "src"));
    if (is_package && std::ranges::count(kKnownPackages, folder) > 0) return folder;
    before = std::exchange(last, folder);
  }
  return {};
}

}  // namespace

std::string_view library_of(const StackFrame& frame) {
  const std::string_view file = frame.file;
  if (file.empty()) return frame.function.starts_with("<built-in") ? kPythonItself : "";
  for (const std::string_view packages : {"site-packages", "dist-packages"}) {
    const std::size_t at = file.rfind(packages);
    if (at != std::string_view::npos && at + packages.size() < file.size())
      return first_folder(file.substr(at + packages.size() + 1));
  }
  if (is_recorders(file)) return "Warpsight";
  const std::string_view top = first_folder(file);
  if (std::ranges::count(kKnownPackages, top) > 0) return top;
  if (const std::string_view package = package_in_checkout(file); !package.empty()) return package;
  const bool is_standard = contains(file, "/lib/python") || file.starts_with("<frozen ") ||
                           file.starts_with("<built-in") ||
                           std::ranges::count(kStandardModules, top) > 0;
  return is_standard ? kPythonItself : "";
}

FrameOwner owner_of(const StackFrame& frame) {
  if (frame.file.empty() || is_generated(frame.file)) return FrameOwner::Library;
  const std::string_view library = library_of(frame);
  if (library.empty()) return FrameOwner::User;
  return std::ranges::count(kFrameworks, library) > 0 ? FrameOwner::Framework : FrameOwner::Library;
}

bool is_model_code(const StackFrame& frame) {
  if (frame.file.empty() || is_generated(frame.file) || contains(frame.function, "wrapper"))
    return false;
  const std::string_view library = library_of(frame);
  return library.empty() ||
         (frame.function.starts_with("forward") && library != "torch" && library != kPythonItself);
}

bool is_module_dispatch(const StackFrame& frame) {
  return (frame.function == "_call_impl" || frame.function == "_wrapped_call_impl") &&
         library_of(frame) == "torch";
}

bool fetches_batch(const StackFrame& frame) {
  return frame.function == "fetch" && library_of(frame) == "torch";
}

std::vector<bool> sites_that_fetch(const Stacks& stacks) {
  std::vector<bool> fetches;
  for (const CallSiteId site : stacks.all_call_sites()) {
    const CallSiteId caller = stacks[site].parent;
    fetches.push_back((caller != kNoCallSite && fetches[index_of(caller)]) ||
                      fetches_batch(stacks[stacks[site].frame]));
  }
  return fetches;
}

bool waits_for_thread(const StackFrame& frame) {
  if (frame.file.ends_with("threading.py"))
    return frame.function == "wait" || frame.function == "join" ||
           frame.function == "_wait_for_tstate_lock";
  // An idle thread of a pool waits in a queue that has no Python of its own.
  return frame.function.starts_with("<built-in method get of _queue.") ||
         (frame.function == "_worker" && frame.file.ends_with("futures/thread.py"));
}

bool is_plumbing(const StackFrame& frame) {
  return is_module_dispatch(frame) || frame.file.starts_with("<frozen importlib") ||
         is_recorders(frame.file);
}

std::vector<FrameGroup> group_frames(std::span<const std::string> frames) {
  const auto library_at = [&frames](std::size_t i) { return library_of(parse_frame(frames[i])); };
  std::vector<FrameGroup> groups;
  while (!frames.empty()) {
    const bool is_users = library_at(0).empty();
    std::vector<std::string_view> libraries;
    std::size_t count = 0;
    for (; count < frames.size() && library_at(count).empty() == is_users; ++count) {
      if (!is_users && std::ranges::count(libraries, library_at(count)) == 0)
        libraries.push_back(library_at(count));
    }
    const std::string summary =
        fmt::format("{} frame{} in {}", count, count == 1 ? "" : "s", fmt::join(libraries, ", "));
    groups.push_back({frames.first(count), is_users ? "" : summary});
    frames = frames.subspan(count);
  }
  return groups;
}

std::vector<std::string> frames_in(std::string_view stack) {
  Stacks stacks;
  return stacks.frames(stacks.parse(stack));
}

std::string stack_summary(std::string_view stack) {
  const std::vector<std::string> frames = frames_in(stack);
  const std::vector<FrameGroup> groups = group_frames(frames);
  std::string line;
  for (const FrameGroup& group : groups) {
    if (!group.summary.empty() && groups.size() > 1) continue;
    for (const std::string& frame : group.frames)
      line.append(line.empty() ? "" : " < ").append(short_name(frame, Kind::Python));
  }
  return line;
}

}  // namespace warpsight
