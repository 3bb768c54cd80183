#include "app/engine/remote/place.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace warpsight::remote {
namespace {

bool is_plain_word(std::string_view word, std::string_view others) {
  return !word.empty() && word[0] != '-' && std::ranges::all_of(word, [others](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           others.find(c) != std::string_view::npos;
  });
}

}  // namespace

std::string said_by(const std::string& host, const std::string& message) {
  return host + (message.starts_with('/') ? ":" : ": ") + message;
}

bool is_host_name(std::string_view host) {
  if (const std::size_t at = host.rfind('@'); at != std::string_view::npos) {
    if (!is_plain_word(host.substr(0, at), "._-+@")) return false;
    host.remove_prefix(at + 1);
  }
  if (host.starts_with('[') && host.ends_with(']'))
    return is_plain_word(host.substr(1, host.size() - 2), ":.%");
  return is_plain_word(host, "._-+") && host[0] != '.';
}

void check_host_name(std::string_view host) {
  if (host.empty()) throw Error("Name the host");
  if (!is_host_name(host))
    throw Error("'" + std::string(host) +
                "' is not a host's name, such as gpu1 or me@gpu1. Put ports and other options in "
                "~/.ssh/config");
}

std::optional<Place> place_named(const std::string& input) {
  const std::size_t bracket = input.find("]:");
  const bool is_address = bracket != std::string::npos && input.find('[') < input.find(':');
  const std::size_t colon = is_address ? bracket + 1 : input.find(':');
  if (colon == std::string::npos) return std::nullopt;
  Place place{input.substr(0, colon), input.substr(colon + 1)};
  std::error_code unknown;
  if (!is_host_name(place.host) || place.path.starts_with("//") ||
      std::filesystem::exists(std::filesystem::symlink_status(input, unknown)))
    return std::nullopt;
  return place;
}

}  // namespace warpsight::remote
