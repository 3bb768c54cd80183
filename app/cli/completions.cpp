#include <string_view>

#include <fmt/ranges.h>

#include "app/cli/command_help.h"
#include "base/shell_word.h"

namespace warpsight::cli {
namespace {

// `text` in single quotes, with a backslash before each of `special`.
std::string in_quotes(std::string_view text, std::string_view special = "") {
  std::string word;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) word += '\\';
    word += c;
  }
  return shell_quoted(word);
}

// Lines of a `case` on "COMMAND PREVIOUS_WORD CURRENT_WORD".
std::string bash_cases(const CommandHelp& command, const std::string& name) {
  std::string cases;
  std::vector<std::string> flags;
  for (const OptionHelp& option : command.options) {
    for (const std::string& flag : option.flags) {
      flags.push_back(flag);
      if (option.value.empty()) continue;
      cases +=
          fmt::format("    '{} {} '*) words='{}' ;;\n", name, flag, fmt::join(option.choices, " "));
    }
  }
  return cases + fmt::format("    '{} '*' -'*) words='{}' ;;\n", name, fmt::join(flags, " "));
}

std::string zsh_options(const CommandHelp& command) {
  std::string specifications;
  for (const OptionHelp& option : command.options) {
    std::string value;
    if (!option.choices.empty()) {
      value = fmt::format(":{}:({})", option.value, fmt::join(option.choices, " "));
    } else if (!option.value.empty()) {
      value = fmt::format(":{}:_files", option.value);
    }
    for (const std::string& flag : option.flags) {
      specifications +=
          fmt::format(" \\\n        '{}['{}']{}'", flag, in_quotes(option.help, "[]:\\"), value);
    }
  }
  return specifications;
}

std::string fish_options(const CommandHelp& command, const std::string& condition) {
  std::string lines;
  for (const OptionHelp& option : command.options) {
    lines += fmt::format("complete -c warpsight -n '{}'", condition);
    for (const std::string& flag : option.flags)
      lines += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
    if (!option.choices.empty()) lines += fmt::format(" -fa '{}'", fmt::join(option.choices, " "));
    lines +=
        fmt::format("{} -d {}\n", option.value.empty() ? "" : " -r", in_quotes(option.help, "\\"));
  }
  return lines;
}

}  // namespace

std::string bash_completions(const CommandHelp& program) {
  std::string cases = bash_cases(program, "");
  std::vector<std::string> names;
  for (const CommandHelp& command : program.commands) {
    names.push_back(command.name);
    cases += bash_cases(command, command.name);
  }
  return fmt::format(R"(_warpsight() {{
  local command='' words=''
  if ((COMP_CWORD > 1)) && [[ ${{COMP_WORDS[1]}} != -* ]]; then command=${{COMP_WORDS[1]}}; fi
  case "$command $3 $2" in
{}    ' '*) words='{}' ;;
  esac
  COMPREPLY=()
  local word
  for word in $words; do
    if [[ $word == "$2"* ]]; then COMPREPLY+=("$word"); fi
  done
}}
complete -o default -F _warpsight warpsight
)",
                     cases, fmt::join(names, " "));
}

std::string zsh_completions(const CommandHelp& program) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : program.commands) {
    names += fmt::format("  {}:{}\n", command.name, in_quotes(command.help));
    cases += fmt::format("      {}) _arguments -S '*:file:_files'{} ;;\n", command.name,
                         zsh_options(command));
  }
  return fmt::format(R"(#compdef warpsight
local curcontext=$curcontext state line
local -a names=(
{})
_arguments -C '1: :->command' '*:: :->arguments'{}
case $state in
  command) _describe command names ;;
  arguments)
    case $words[1] in
{}    esac
esac
)",
                     names, zsh_options(program), cases);
}

std::string fish_completions(const CommandHelp& program) {
  std::string lines = fish_options(program, "__fish_use_subcommand");
  for (const CommandHelp& command : program.commands) {
    lines += fmt::format("complete -c warpsight -n __fish_use_subcommand -fa {} -d {}\n",
                         command.name, in_quotes(command.help, "\\"));
    lines += fish_options(command, "__fish_seen_subcommand_from " + command.name);
  }
  return lines;
}

}  // namespace warpsight::cli
