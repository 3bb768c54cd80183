#include <csignal>
#include <iostream>

#include <unistd.h>

#include "app/cli/commands.h"
#include "base/environment.h"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, as a full disk does.
  const bool capable = warpsight::environment("TERM") != "dumb";
  return warpsight::cli::run_command(
      {argv + 1, argv + argc},
      {std::cout, std::cerr,
       capable && isatty(1) != 0 && warpsight::environment("NO_COLOR").empty(),
       capable && isatty(2) != 0});
}
