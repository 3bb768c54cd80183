#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "app/cli/commands.h"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

int main(int argc, char** argv) {
#ifdef SIGXFSZ
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, as a full disk does.
#endif
  const bool capable = environment("TERM") != "dumb";
  return warpsight::cli::run_command(
      {argv + 1, argv + argc},
      {std::cout, std::cerr, capable && isatty(1) != 0 && environment("NO_COLOR").empty(),
       capable && isatty(2) != 0});
}
