#pragma once

#include <cerrno>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace warpsight {

// Something that the user can act on: bad input, bad usage, a full disk. The message is shown as it
// is. A reader states only the cause; its caller adds the name of the file.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string message) : std::runtime_error(without_nul(std::move(message))) {}

 private:
  // Text from a profile can hold a NUL, at which what() would end.
  static std::string without_nul(std::string text) {
    for (char& c : text) c = c == '\0' ? '?' : c;
    return text;
  }
};

// What errno says, for a message.
inline std::string last_error() {
  return std::generic_category().message(errno);
}

// Unwinds work that the user has cancelled.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace warpsight
