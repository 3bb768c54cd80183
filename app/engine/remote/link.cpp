#include "app/engine/remote/link.h"

#include <array>
#include <cerrno>

#include <sys/poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

namespace warpsight::remote {
namespace {

constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kLongestMessage = std::size_t{64} << 20;

}  // namespace

bool Link::send(const Message& message) {
  std::string bytes(kLengthBytes, '\0');
  Message::to_msgpack(message, bytes);
  for (std::size_t i = 0; i < kLengthBytes; ++i)
    bytes[i] = static_cast<char>((bytes.size() - kLengthBytes) >> (8 * i));
  return send_bytes(bytes);
}

bool Link::send_bytes(std::string_view bytes) {
  const std::scoped_lock lock(sending_);
  while (!bytes.empty()) {
    // One descriptor for both ways is a socket, whose closing need not raise SIGPIPE.
    const ssize_t sent = in_ == out_ ? ::send(out_, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                     : write(out_, bytes.data(), bytes.size());
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool Link::wait(std::chrono::milliseconds patience) {
  pollfd watched{in_, POLLIN, 0};
  if (has_ended_ || poll(&watched, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 1 << 16> piece{};
  const ssize_t size = read(in_, piece.data(), piece.size());
  has_ended_ = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
  if (size > 0) received_.append(piece.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::optional<Link::Message> Link::next() {
  if (received_.size() < kLengthBytes) return std::nullopt;
  std::size_t length = 0;
  for (std::size_t i = 0; i < kLengthBytes; ++i)
    length |= std::size_t{static_cast<unsigned char>(received_[i])} << (8 * i);
  if (length <= kLongestMessage && received_.size() < kLengthBytes + length) return std::nullopt;
  Message message =
      Message::from_msgpack(std::string_view(received_).substr(kLengthBytes, length), true, false);
  if (!message.is_object()) throw Error("something other than Warpsight writes to the connection");
  received_.erase(0, kLengthBytes + length);
  return message;
}

std::optional<std::string> Link::next_line() {
  const std::size_t end = received_.find('\n');
  if (end == std::string::npos) {
    if (received_.size() > kLongestMessage) throw Error("the login prints without end");
    return std::nullopt;
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace warpsight::remote
