#pragma once

#include <string>
#include <string_view>

namespace warpsight {

// A file's name as one word of a POSIX shell command, for messages that say what to run.
std::string shell_word(std::string_view file_name);

}  // namespace warpsight
