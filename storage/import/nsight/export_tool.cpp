#include "storage/import/nsight/export_tool.h"

#include <fstream>

#include <fmt/format.h>

#include "base/text.h"

namespace warpsight::nsight {

namespace fs = std::filesystem;

std::string last_words(const fs::path& log) {
  constexpr std::size_t kLongest = 400;
  std::string words;
  std::ifstream file(log, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = trim(line);
    const std::string_view shown = text.substr(text.rfind('\r') + 1);
    if (shown.empty() || shown.ends_with(']')) continue;
    words.append(words.empty() ? "" : " ").append(shown);
    if (words.size() > kLongest) words.erase(0, words.size() - kLongest);
  }
  return words.empty() ? "it gave no reason" : valid_utf8(words);
}

void copy_to(Input& input, const fs::path& copy) {
  std::error_code failure;
  fs::copy_file(input.as_file(), copy, failure);
  if (!failure) return;
  throw Error(fmt::format("cannot copy it to {} ({}); set TMPDIR to a place with more room",
                          copy.string(), failure.message()));
}

}  // namespace warpsight::nsight
