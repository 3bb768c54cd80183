#include "app/cli/application.h"

#include <filesystem>

#include "base/error.h"

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace warpsight::cli {

void start_application(std::vector<std::string> arguments) {
  std::error_code unknown;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / "warpsight-gui";
  arguments.insert(arguments.begin(),
                   !unknown && std::filesystem::exists(beside) ? beside.string() : "warpsight-gui");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  throw Error(
      "warpsight-gui is not installed here. Use 'warpsight table' or 'diff', or 'import' the "
      "profile and open it on a desktop");
}

}  // namespace warpsight::cli
