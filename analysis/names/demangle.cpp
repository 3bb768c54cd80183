#include <cstdlib>
#include <memory>
#include <optional>

#include <cxxabi.h>

#include "analysis/names/decoration.h"
#include "analysis/names/mangled_reader.h"
#include "analysis/names/short_name.h"
#include "base/text.h"

namespace warpsight {
namespace {

std::optional<std::string> demangled_by_library(const std::string& name) {
  int status = 0;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, &status), release);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

// Each back reference can double the text, and the library's demangler sets no limit on that. So
// it gets only the names that our own reader has measured, but for a few references.
bool has_modest_size(const MangledReading& reading) {
  constexpr std::size_t kMostUnmeasured = 12;
  std::size_t references = 0;
  const std::string_view rest = reading.unread;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if ((rest[at] == 'S' || rest[at] == 'T') && contains(rest.substr(at + 1, 3), "_")) ++references;
  }
  return !reading.too_large && references <= kMostUnmeasured;
}

}  // namespace

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return valid_utf8(name);
  const BareName bare = without_decoration(name);
  const MangledReading reading = read_mangled(bare.text);
  if (!bare.cut_off && has_modest_size(reading)) {
    if (const auto exact = demangled_by_library(std::string(bare.text))) return valid_utf8(*exact);
  }
  if (reading.text.empty()) return valid_utf8(name);
  return valid_utf8(reading.complete && !bare.cut_off ? reading.text : reading.text + "...");
}

}  // namespace warpsight
