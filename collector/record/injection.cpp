#include "collector/record/injection.h"

#include "base/text.h"
#include "collector/record/installation.h"
#include "collector/spool/shared.h"

namespace warpsight::collector {
namespace {

bool fits_ld_preload(const fs::path& path) {
  return path.string().find_first_of(" :$") == std::string::npos;
}

// A name for the library that LD_PRELOAD does not split, or an empty path.
fs::path preload_name(const fs::path& session) {
  fs::path library = preloaded_library();
  if (fits_ld_preload(library)) return library;
  // Only a session in shared memory is removed with all that it holds.
  if (session.parent_path() != "/dev/shm") return {};
  const fs::path link = session / library.filename();
  std::error_code failure;
  fs::create_symlink(library, link, failure);
  return failure ? fs::path() : link;
}

void put_before(std::string& list, const std::string& item) {
  list = list.empty() ? item : item + ':' + list;
}

}  // namespace

std::vector<std::string> add_injection(Environment& environment, const Capture& capture,
                                       const fs::path& session) {
  std::vector<std::string> warnings;
  const std::string library = injected_library().string();
  const auto inject_through = [&](const std::string& variable) {
    std::string& value = environment[variable];
    if (!value.empty() && value != library)
      warnings.push_back(variable + " named another tool, which the program ran without");
    value = library;
  };
  if (capture.cuda) inject_through("CUDA_INJECTION64_PATH");
  if (capture.nvtx) inject_through("NVTX_INJECTION64_PATH");
  environment[spool::kSessionVariable] = session.string();

  // python/_warpsight.py reads this.
  std::string& wanted = environment["WARPSIGHT_PYTHON"] = "";
  for (const auto& [part, is_wanted] : {std::pair{"cuda", capture.cuda},
                                        {"torch", capture.torch},
                                        {"stacks", capture.stacks},
                                        {"memory", capture.memory && capture.torch},
                                        {"python", capture.python},
                                        {"gc", capture.gc},
                                        {"steps", capture.needs_step_ends()},
                                        {"modules", capture.torch && capture.modules},
                                        {"compile", capture.torch && capture.compile}}) {
    if (is_wanted) wanted.append(part).append(",");
  }
  const std::string hooks = python_hooks_folder().string();
  // For a Python that is loaded into a program which is already running.
  if (!contains(hooks, ":")) put_before(environment["PYTHONPATH"], hooks);

  // collector/preload reads these.
  if (const std::string preload = preload_name(session).string(); !preload.empty()) {
    environment["WARPSIGHT_PYTHON_HOOKS"] = hooks;
    environment["WARPSIGHT_PRELOAD"] = preload;
    std::string& preloaded = environment["LD_PRELOAD"];
    if (!contains(preloaded, preload)) preloaded += (preloaded.empty() ? "" : ":") + preload;
    put_before(environment["ASAN_OPTIONS"], "verify_asan_link_order=0");
  }
  return warnings;
}

}  // namespace warpsight::collector
