#pragma once

#include <string>
#include <vector>

namespace warpsight::cli {

struct OptionHelp {
  std::vector<std::string> flags;  // "-o", "--output". None for an operand.
  std::string value;               // "FILE". Empty for a switch.
  std::vector<std::string> choices;
  std::string help;
  bool is_required = false;
  bool takes_many = false;
};

// The program, or one of its commands, as --help describes it.
struct CommandHelp {
  std::string name;
  std::string help;
  bool passes_on_arguments = false;
  std::vector<OptionHelp> operands;
  std::vector<OptionHelp> options;
  std::vector<CommandHelp> commands;
};

}  // namespace warpsight::cli
