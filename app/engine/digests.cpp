#include "app/engine/digests.h"

#include <array>
#include <filesystem>

#include <unistd.h>

#include "analysis/digest/make_digest.h"
#include "app/engine/remote/place.h"

namespace warpsight {
namespace {

std::string name_of_this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The run's own file if it came from a folder, since that is quicker to open than all of them.
std::string trace_of(const Run& run, const std::string& input) {
  if (input == "-") return {};
  std::error_code unknown;
  const bool is_own = run.source.starts_with(input) && std::filesystem::exists(run.source, unknown);
  return std::filesystem::absolute(is_own ? run.source : input, unknown).lexically_normal();
}

}  // namespace

Profile digest_input(const std::string& input, const Scope& scope, Progress& progress) {
  if (const auto place = remote::place_named(input)) {
    if (!scope.captured.empty())
      throw Error("--captured does not apply to a digest made on a host");
    return open_remote_digests(*place, scope, progress);
  }
  Profile profile = open_inputs({input}, progress, scope);
  progress.begin("Analysing");
  for (RunPtr& run : profile.runs) {
    if (!scope.is_whole_run()) run = std::make_shared<const Run>(restrict_to(*run, scope));
    run = make_digest(analyse(run, progress.stop_token()),
                      {scope.step_range, name_of_this_host(), trace_of(*run, input)},
                      progress.stop_token());
  }
  return profile;
}

}  // namespace warpsight
