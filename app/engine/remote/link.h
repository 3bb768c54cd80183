#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace warpsight::remote {

// `warpsight serve` begins with this and its version on a line. All before it is a login's chatter.
inline constexpr std::string_view kGreeting = "warpsight-serve ";
// Both ends must have the same. Raise it with any change to the messages.
inline constexpr int kProtocolVersion = 1;

// Messages over a pair of descriptors, which it does not own. Each is an object in MessagePack
// after its length. Unlike JSON, that carries any bytes: those of data, and of a file's name.
class Link {
 public:
  using Message = nlohmann::json;

  Link(int in, int out) : in_(in), out_(out) {}

  // Any thread may send. False if the other end has gone.
  bool send(const Message& message);
  bool send_bytes(std::string_view bytes);

  // Waits up to `patience` for more bytes, and says whether any came.
  bool wait(std::chrono::milliseconds patience);
  bool has_ended() const { return has_ended_; }
  // These take from what has come. next() throws Error if that is no message.
  std::optional<Message> next();
  std::optional<std::string> next_line();

 private:
  int in_;
  int out_;
  std::mutex sending_;
  std::string received_;
  bool has_ended_ = false;
};

}  // namespace warpsight::remote
