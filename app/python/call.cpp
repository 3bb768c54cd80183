#include "app/python/call.h"

#include <algorithm>
#include <mutex>

#include "app/cli/commands.h"
#include "app/engine/rule_files.h"

namespace warpsight::python {
namespace {

// Rules are global, and calls on other threads may be reading them.
void load_rules_once() {
  static std::mutex mutex;
  static bool are_loaded = false;
  const std::scoped_lock lock(mutex);
  if (are_loaded) return;
  load_class_rules("");
  load_gpu_rules();
  are_loaded = true;
}

}  // namespace

int Call::run(bool keeps_inputs) noexcept {
  keeps_inputs_ = keeps_inputs;
  try {
    load_rules_once();
    return cli::run_command(words_, {.out = out_, .err = err_, .host = this});
  } catch (const std::exception& error) {
    err_ << "warpsight: " << error.what() << '\n';
    return cli::kBadInput;
  }
}

Profile Call::open(const std::vector<std::string>& inputs, Progress& progress, const Scope& scope) {
  if (lent_.empty()) {
    Profile profile = open_inputs(inputs, progress, scope);
    if (keeps_inputs_) kept_ = std::make_shared<Kept>(profile);
    return profile;
  }
  Profile joined;
  for (const std::string& input : inputs) {
    const auto found = lent_.find(input);
    if (found == lent_.end() || !found->second) throw Error(input + ": it has not been opened");
    const std::vector<RunPtr>& runs = found->second->profile.runs;
    joined.runs.insert(joined.runs.end(), runs.begin(), runs.end());
    joined.runs_per_input.push_back(runs.size());
  }
  return joined;
}

RunQueries* Call::queries_on(const std::vector<RunPtr>& runs) {
  for (const auto& [name, kept] : lent_) {
    if (kept && kept->profile.runs == runs) return &kept->queries;
  }
  return nullptr;
}

}  // namespace warpsight::python
