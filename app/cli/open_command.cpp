#include <filesystem>

#include <unistd.h>

#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/engine/remote/place.h"
#include "base/run_program.h"

namespace warpsight::cli {

// Becomes warpsight-gui, from beside this program or else from the PATH.
int open_command(const Options& options, Console& console) {
  std::vector<std::string> arguments = options.application_arguments;
  std::error_code unknown;
  // Report a mistyped name here, where the user is looking.
  bool is_value = false;
  for (const std::string& argument : arguments) {
    if (!is_value && !argument.starts_with('-') && !std::filesystem::exists(argument, unknown) &&
        !remote::place_named(argument))
      load_runs({argument}, console);
    is_value = argument.starts_with('-') && argument != "-" && argument != "--compare" &&
               argument.find('=') == std::string::npos;
  }
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / "warpsight-gui";
  arguments.insert(arguments.begin(),
                   !unknown && std::filesystem::exists(beside) ? beside.string() : "warpsight-gui");
  const std::vector<char*> pointers = argv_of(arguments);
  execvp(pointers[0], pointers.data());
  throw Error(
      "warpsight-gui is not installed here. Use 'warpsight table' or 'diff', or 'import' the "
      "profile and open it on a desktop");
}

}  // namespace warpsight::cli
