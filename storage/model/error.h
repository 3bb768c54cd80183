#pragma once

#include <exception>
#include <stdexcept>

namespace warpsight {

// Something that the user can act on: bad input, bad usage, a full disk. The message is shown as it
// is. A reader states only the cause; its caller adds the name of the file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Unwinds work that the user has cancelled.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace warpsight
