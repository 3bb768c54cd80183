#include <algorithm>

#include <fmt/core.h>

#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/engine/digest/digest_file.h"
#include "app/engine/digests.h"
#include "app/engine/output_kind.h"
#include "app/engine/save.h"
#include "base/replace_file.h"
#include "base/units.h"

namespace warpsight::cli {

int digest_command(const Options& options, Console& console) {
  const OutputKind kind = {"a digest", is_digest_file};
  const bool writes_file = !options.output.empty() && options.output != "-";
  if (writes_file) {
    for (const std::string& input : options.inputs) refuse_overwriting(input, options.output);
    refuse_replacing_another_kind(options.output, kind);
    check_can_replace(options.output);
  }
  if (std::ranges::count(options.inputs, "-") == 0) console.cancel_on_interrupt();
  // One input at a time, so that only one trace is ever in memory.
  std::vector<RunPtr> digests;
  for (const std::string& input : options.inputs) {
    const Profile profile = digest_input(input, options.scope, console.progress());
    for (const std::string& message : profile.passed_over)
      console.say("warpsight: passed over " + message);
    digests.insert(digests.end(), profile.runs.begin(), profile.runs.end());
  }
  if (options.run) digests = {digests[find_run(digests, *options.run)]};
  warn_of_trouble(digests, console);
  if (!writes_file) {
    console.print(digest_json(digests));
    return kDone;
  }
  console.cancel_on_interrupt();
  save_output(options.output, kind, digest_json(digests));
  console.say(
      fmt::format("Wrote {} to {}", format_count(std::ssize(digests), "digest"), options.output));
  return kDone;
}

}  // namespace warpsight::cli
