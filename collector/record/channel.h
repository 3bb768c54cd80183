#pragma once

#include <optional>

#include "collector/record/capture_request.h"
#include "collector/record/system.h"

// How `warpsight capture` talks to a recorder: through a socket in a folder that only their user
// can enter. Each end also checks the other's user, and learns at once if the other is killed.
namespace warpsight::collector {

struct Message {
  enum class Is : std::uint8_t {
    Greeting,  // From the recorder.
    Request,   // `text` is the folder for the spool. If `number` is 1, the asker awaits a Soonest.
    EndNow,
    Notice,
    Stage,      // `number` is in thousandths, or negative.
    Delivered,  // The spool is in its folder.
    Failed,     // `text` is the cause.
    EndBlock,   // It ended at `number`, and took the request's duration. `text` is its note.
    Soonest,    // From a recorder that is capturing: it can give any step from `number` on.
    FirstStep,  // The answer to that. `number` is the step that all ranks begin with.
  };

  Is is = Is::Notice;
  std::string text;
  std::int64_t number = 0;
  CaptureRequest request;
};

// Nothing here waits, and any thread may send.
class Channel {
 public:
  // Throws Error.
  static Channel connect(const fs::path& folder);
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  bool send(const Message& message) const;
  // Whether the other end has received all that was sent.
  bool has_been_read() const;
  std::optional<Message> receive();
  // Once receive() has found that the other end is gone, or is of another version.
  bool is_closed() const { return is_closed_; }

 private:
  Descriptor socket_;
  bool is_closed_ = false;
};

class Listener {
 public:
  // Throws Error.
  explicit Listener(const fs::path& folder);

  // The next that has connected, of this user.
  std::optional<Channel> accept() const;

 private:
  Descriptor socket_;
};

}  // namespace warpsight::collector
