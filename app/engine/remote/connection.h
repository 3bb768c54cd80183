#pragma once

#include <functional>
#include <string>

#include <sys/types.h>

#include "app/engine/remote/link.h"
#include "base/progress.h"
#include "base/temporary_folder.h"

namespace warpsight::remote {

// The far side had begun to answer.
class ConnectionLost : public Error {
 public:
  using Error::Error;
};

// One question to `warpsight serve` on a host, through the user's own ssh. The command that ssh
// runs is fixed, and all else goes in messages, so no text of the user's meets a shell.
class Connection {
 public:
  using Message = Link::Message;

  // Throws Error if ssh cannot be started.
  Connection(std::string host, Progress& progress);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Ends ssh, at which the far side cancels its work.
  ~Connection();

  // Gives the last message. `on_message` gets those before it, and an empty one after each 50 ms of
  // silence. Throws Cancelled, or Error with the host's name.
  Message ask(const Message& question, const std::function<void(const Message&)>& on_message = {});
  void tell(const Message& message) { link_->send(message); }

 private:
  void await_greeting();
  Message await_answer(const std::function<void(const Message&)>& on_message);
  // Gives ssh's exit status, or -1 if it had to be killed.
  int end_ssh();
  std::string why_it_ended(bool has_greeted);

  std::string host_;
  Progress& progress_;
  TemporaryFolder folder_;  // For what ssh says.
  int socket_ = -1;
  pid_t ssh_ = 0;
  std::optional<Link> link_;
};

}  // namespace warpsight::remote
