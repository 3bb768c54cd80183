#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpsight::remote {

// A file or a folder on another machine.
struct Place {
  std::string host;  // As ssh takes it: "gpu1", "me@gpu1" or "[::1]".
  std::string path;  // From the home folder, unless it is absolute.

  std::string name() const { return host + ":" + path; }
};

// Whether ssh, and any shell that its configuration starts, can take `host` only as a name.
bool is_host_name(std::string_view host);
// Throws Error if it is not.
void check_host_name(std::string_view host);

// A message of the host, with its name in front: "gpu1:/data/a.json: it is empty".
std::string said_by(const std::string& host, const std::string& message);

// What HOST:PATH names. Empty for any other input, and for a file here that has such a name.
std::optional<Place> place_named(const std::string& input);

}  // namespace warpsight::remote
