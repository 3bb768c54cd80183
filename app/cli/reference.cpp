#include "app/cli/reference.h"

#include <CLI/CLI.hpp>

#include "app/cli/command_help.h"

namespace warpsight::cli {
namespace {

OptionHelp describe(const CLI::Option& option) {
  OptionHelp help{.help = option.get_description(),
                  .is_required = option.get_required(),
                  .takes_many = option.get_expected_max() > 1 || option.get_allow_extra_args()};
  for (const std::string& name : option.get_snames()) help.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.flags.push_back("--" + name);
  if (option.get_expected_max() == 0) return help;

  // CLI11 gives "TYPE", or "TYPE:{a,b}" for a choice.
  const std::string type = option.get_type_name();
  help.value = help.flags.empty() ? option.get_name() : type.substr(0, type.find(':'));
  if (const std::size_t open = type.find('{'); open != std::string::npos)
    help.choices = CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
  return help;
}

CommandHelp describe(const CLI::App& app) {
  CommandHelp help{app.get_name(), app.get_description(), app.get_allow_extras()};
  for (const CLI::Option* option : app.get_options()) {
    (option->nonpositional() ? help.options : help.operands).push_back(describe(*option));
  }
  for (const CLI::App* command : app.get_subcommands({}))
    help.commands.push_back(describe(*command));
  return help;
}

}  // namespace

std::string reference_as(std::string_view format, const CLI::App& app) {
  const CommandHelp program = describe(app);
  if (format == "bash") return bash_completions(program);
  if (format == "zsh") return zsh_completions(program);
  if (format == "fish") return fish_completions(program);
  return man_page(program, WARPSIGHT_VERSION);
}

}  // namespace warpsight::cli
