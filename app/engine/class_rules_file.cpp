#include "app/engine/class_rules_file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "analysis/names/class_rules.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Empty if the user has none.
std::string default_file() {
  if (std::string named = environment("WARPSIGHT_CLASSES"); !named.empty()) return named;
  std::string folder = environment("XDG_CONFIG_HOME");
  if (folder.empty() && !environment("HOME").empty()) folder = environment("HOME") + "/.config";
  const std::string file = folder + "/warpsight/classes.txt";
  std::error_code unknown;
  return !folder.empty() && std::filesystem::exists(file, unknown) ? file : "";
}

std::string bytes_of(const std::string& file) {
  constexpr std::streamsize kLargest = 1 << 20;
  std::error_code unknown;
  if (std::filesystem::is_directory(file, unknown)) throw Error("it is a folder");
  std::ifstream in(file, std::ios::binary);
  if (!in) throw Error("cannot open it: " + std::generic_category().message(errno));
  std::string bytes(kLargest + 1, '\0');
  in.read(bytes.data(), kLargest + 1);
  if (in.bad()) throw Error("cannot read it");
  if (in.gcount() > kLargest) throw Error("it is over 1 MiB, too large for a file of rules");
  bytes.resize(static_cast<std::size_t>(in.gcount()));
  return bytes;
}

// Notepad may begin a file with a byte order mark, and Windows PowerShell writes UTF-16.
std::string as_utf8(const std::string& bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE")) return bytes;
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at]) + 256U * static_cast<unsigned char>(bytes[at + 1]);
  };
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit(at);
    if (point >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_utf8(text, point);
  }
  return text;
}

}  // namespace

void load_class_rules(const std::string& file) {
  const std::string chosen = file.empty() ? default_file() : file;
  try {
    set_class_rules(chosen.empty() ? "" : as_utf8(bytes_of(chosen)));
  } catch (const Error& error) {
    throw Error(chosen + " (rules for kernel classes): " + error.what());
  }
}

}  // namespace warpsight
