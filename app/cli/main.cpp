#include "app/cli/commands.h"

int main(int argc, char** argv) {
  return warpsight::cli::run_in_terminal({argv + 1, argv + argc});
}
