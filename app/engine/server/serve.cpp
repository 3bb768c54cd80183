#include "app/engine/server/serve.h"

#include <atomic>
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "app/engine/remote/questions.h"
#include "app/engine/server/answers.h"

namespace warpsight::remote {
namespace {

using namespace std::chrono_literals;
using Message = Link::Message;

Message answer_to(const Message& question, Asker& asker) {
  if (question.contains("runs"))
    return answer_runs(fields_of::read_as<RunsQuestion>(question.at("runs")), asker);
  if (question.contains("list")) return answer_list(question.at("list").get<std::string>());
  return answer_record(question.at("record"), asker);
}

// Sends the progress, which also shows that we are alive, and listens for the end.
void keep_in_touch(Asker& asker, const std::stop_token& stop) {
  for (int tick = 0; !stop.stop_requested(); ++tick) {
    asker.link.wait(20ms);
    try {
      while (const std::optional<Message> message = asker.link.next())
        asker.stop = message->at("stop").get<collector::Stop>();
    } catch (const std::exception&) {
      return asker.progress.cancel();
    }
    const bool is_heard =
        tick % 10 != 0 || asker.link.send({{"stage", asker.progress.stage()},
                                           {"fraction", asker.progress.fraction()}});
    if (!is_heard || asker.link.has_ended()) return asker.progress.cancel();
  }
}

}  // namespace

void serve() {
  // Unlike SIG_IGN, a handler is not passed on to a program that is recorded.
  for (const int signal : {SIGPIPE, SIGHUP}) std::signal(signal, [](int) {});
  Asker asker{{STDIN_FILENO, STDOUT_FILENO}};
  asker.link.send_bytes(fmt::format("\n{}{}\n", kGreeting, kProtocolVersion));
  std::optional<Message> question;
  while (!question && !asker.link.has_ended()) {
    asker.link.wait(1s);
    question = asker.link.next();
  }
  if (!question) return;
  const std::jthread touch([&asker](const std::stop_token& stop) { keep_in_touch(asker, stop); });
  try {
    asker.link.send({{"done", answer_to(*question, asker)}});
  } catch (const Cancelled&) {
    return;
  } catch (const std::bad_alloc&) {
    asker.link.send({{"error", "there is not enough memory"}});
  } catch (const std::exception& error) {
    asker.link.send({{"error", error.what()}});
  }
}

}  // namespace warpsight::remote
