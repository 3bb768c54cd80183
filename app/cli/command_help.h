#pragma once

#include <string>
#include <string_view>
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

// warpsight(1), in roff.
std::string man_page(const CommandHelp& program, std::string_view version);

// Scripts that complete commands, options and their choices, and file names elsewhere.
std::string bash_completions(const CommandHelp& program);
std::string zsh_completions(const CommandHelp& program);
std::string fish_completions(const CommandHelp& program);

}  // namespace warpsight::cli
