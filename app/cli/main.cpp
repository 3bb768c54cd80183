#include <csignal>
#include <iostream>
#include <string_view>

#include "app/cli/commands.h"
#include "base/environment.h"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

int main(int argc, char** argv) {
#ifdef SIGXFSZ
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, as a full disk does.
#endif
  const bool capable = warpsight::environment("TERM") != "dumb";
  return warpsight::cli::run_command(
      {argv + 1, argv + argc},
      {std::cout, std::cerr,
       capable && isatty(1) != 0 && warpsight::environment("NO_COLOR").empty(),
       capable && isatty(2) != 0});
}
