#include "base/shell_word.h"

namespace warpsight {

std::string shell_word(std::string_view file_name) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
  // A leading dash would make it an option.
  std::string word = file_name.starts_with('-') ? "./" : "";
  if (!file_name.empty() && file_name.find_first_not_of(kPlain) == std::string_view::npos) {
    return word.append(file_name);
  }
  for (const char c : file_name) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return '\'' + word + '\'';
}

}  // namespace warpsight
