#pragma once

#include <string>
#include <string_view>

namespace CLI {
class App;
}

namespace warpsight::cli {

// The man page ("man") or the completions for "bash", "zsh" or "fish". They are made from the
// definition of the command line, so a new command or option appears in all of them by itself.
std::string reference_as(std::string_view format, const CLI::App& app);

}  // namespace warpsight::cli
