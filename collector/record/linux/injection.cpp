#include "collector/record/linux/injection.h"

#include <fstream>
#include <iterator>
#include <sstream>

#include "collector/record/linux/installation.h"
#include "collector/spool/shared.h"
#include "storage/import/nsight/run_program.h"
#include "storage/model/text.h"

namespace warpsight::collector {
namespace {

// The words of a script's "#!" line, or none.
std::vector<std::string> interpreter_of(const Program& program) {
  const std::string& name = program.words[0];
  const fs::path file =
      contains(name, "/") ? program.folder / name : find_program(name).value_or(fs::path());
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return {};
  std::string head(256, '\0');
  std::ifstream(file).read(head.data(), std::ssize(head));
  if (!head.starts_with("#!")) return {};
  std::istringstream line(head.substr(2, head.find('\n') - 2));
  return {std::istream_iterator<std::string>(line), {}};
}

// The option with which the command tells Python to skip PYTHONPATH or sitecustomize, or 0.
char isolating_option(const std::vector<std::string>& words) {
  auto word = std::ranges::find_if(words, [](const std::string& each) {
    return fs::path(each).filename().string().starts_with("python");
  });
  if (word == words.end()) return 0;
  for (++word; word != words.end() && word->starts_with('-'); ++word) {
    if (word->starts_with("--")) continue;
    const std::size_t at = word->find_first_of("IEScmWX");
    const char option = at == std::string::npos ? '\0' : (*word)[at];
    if (option == 'I' || option == 'E' || option == 'S') return option;
    if (option == 'c' || option == 'm') break;
    const bool value_follows = at == word->size() - 1;
    if (value_follows && ++word == words.end()) break;
  }
  return 0;
}

}  // namespace

std::vector<std::string> add_injection(Environment& environment, const Program& program,
                                       const Capture& capture, const fs::path& session) {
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
  environment["WARPSIGHT_PYTHON"] = std::string(capture.cuda ? "cuda," : "") +
                                    (capture.torch ? "torch," : "") +
                                    (capture.stacks ? "stacks," : "");
  const std::string hooks = python_hooks_folder().string();
  if (contains(hooks, ":")) {
    warnings.emplace_back(
        "Warpsight's folder has a colon in its name, so it cannot go on PYTHONPATH, and PyTorch's "
        "ops are not recorded");
    return warnings;
  }
  std::string& path = environment["PYTHONPATH"];
  path = path.empty() ? hooks : hooks + ':' + path;
  char option = isolating_option(program.words);
  if (option == 0) option = isolating_option(interpreter_of(program));
  if (option != 0 && (capture.torch || capture.stacks)) {
    warnings.push_back(std::string("Python was started with -") + option +
                       ", which keeps Warpsight out, so PyTorch's ops are not recorded");
  }
  return warnings;
}

}  // namespace warpsight::collector
