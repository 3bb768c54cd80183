#pragma once

#include <string>
#include <string_view>

namespace warpsight {

// `text` in the single quotes of a POSIX shell.
std::string shell_quoted(std::string_view text);
// `text` as one argument of a shell command, quoted only if it has to be.
std::string shell_argument(std::string_view text);
// A file's name as one argument, which no program takes for an option. For messages that say what
// to run.
std::string shell_word(std::string_view file_name);

}  // namespace warpsight
