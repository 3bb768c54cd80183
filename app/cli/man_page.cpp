#include <fmt/ranges.h>

#include "app/cli/command_help.h"

namespace warpsight::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
warpsight, warpsight-gui \- record, explore and compare CUDA and PyTorch profiles
.SH SYNOPSIS
\fBwarpsight\fR \fICOMMAND\fR [\fIOPTION\fR...] [\fIINPUT\fR...]
.br
\fBwarpsight\-gui\fR [\fIOPTION\fR...] [\fIINPUT\fR...]
.SH DESCRIPTION
)";

constexpr std::string_view kDescription = R"(.PP
An \fIINPUT\fR is a PyTorch, JAX, rocprof or Chrome trace, a database of Nsight Systems or nvprof,
any text with a profiler's table in it, a \fI.warpsight\fR file, a folder of them, or \fB\-\fR for
standard input. Formats are told by content, and inputs are never changed. Results go to standard
output, and progress and warnings to standard error.
.PP
\fBwarpsight\-gui\fR shows the same inputs in a window; \fBwarpsight\-gui \-\-help\fR lists its
options.
.SH OPTIONS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
0
Done, with or without warnings.
.TP
1
\fB\-\-fail\-if\-slower\fR found a regression, or a check of \fBdoctor\fR failed.
.TP
2
Bad usage, or a file that cannot be read or written.
.TP
3
\fB\-\-fail\-if\-slower\fR cannot judge, or \fBdoctor \-\-self\-test\fR found no GPU.
.TP
130
Interrupted.
.PP
\fBrecord\fR passes on the status of its program.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where temporary files go.
.SH EXAMPLES
.EX
warpsight analyze trace.json.gz
warpsight diff before.json.gz after.json.gz \-\-format md
warpsight diff \-\-before old/*.json \-\-after new/*.json \-\-fail\-if\-slower 5
.EE
.SH SEE ALSO
The manual, in \fIshare/doc/warpsight\fR under the folder that holds the program's \fIbin\fR.
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // A line that begins with a dot would be a request.
  for (const char c : text) {
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

std::string usage_of(const OptionHelp& option, std::string_view flags) {
  std::string usage = flags.empty() ? "" : "\\fB" + roff(flags) + "\\fR";
  if (option.value.empty()) return usage;
  if (!usage.empty()) usage += ' ';
  if (!option.choices.empty())
    return usage + roff(fmt::format("{}", fmt::join(option.choices, " | ")));
  return usage + "\\fI" + roff(option.value) + "\\fR" +
         (option.takes_many && !option.value.ends_with("...") ? "..." : "");
}

std::string entry_of(const OptionHelp& option) {
  return fmt::format(".TP\n{}\n{}\n",
                     usage_of(option, fmt::format("{}", fmt::join(option.flags, ", "))),
                     roff(option.help));
}

std::string section_of(const CommandHelp& command) {
  std::string usage = "\\fBwarpsight " + roff(command.name) + "\\fR";
  std::string entries;
  for (const OptionHelp& operand : command.operands) entries += entry_of(operand);
  bool has_optional = false;
  for (const OptionHelp& option : command.options) {
    if (option.flags.back() == "--help") continue;
    entries += entry_of(option);
    if (option.is_required) usage += " " + usage_of(option, option.flags.front());
    has_optional = has_optional || !option.is_required;
  }
  if (has_optional) usage += " [\\fIOPTION\\fR...]";
  for (const OptionHelp& operand : command.operands)
    usage += operand.is_required ? " " + usage_of(operand, "") : " [" + usage_of(operand, "") + "]";
  if (command.passes_on_arguments) usage += " [\\fIARGUMENT\\fR...]";
  return fmt::format(".SS {}\n{}\n.PP\n{}.\n{}", roff(command.name), usage, roff(command.help),
                     entries);
}

}  // namespace

std::string man_page(const CommandHelp& program, std::string_view version) {
  std::string page = fmt::format(".TH WARPSIGHT 1 \"\" \"Warpsight {}\"\n{}{}\n{}", version,
                                 kOpening, roff(program.help), kDescription);
  for (const OptionHelp& option : program.options) page += entry_of(option);
  page += ".SH COMMANDS\n";
  for (const CommandHelp& command : program.commands) page += section_of(command);
  return page.append(kClosing);
}

}  // namespace warpsight::cli
