#include "app/engine/remote/connection.h"

#include <array>
#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/engine/remote/place.h"
#include "base/environment.h"
#include "base/run_program.h"
#include "base/shell_word.h"
#include "base/text.h"

namespace warpsight::remote {
namespace {

using namespace std::chrono_literals;

constexpr const char* kProgramVariable = "WARPSIGHT_REMOTE_PROGRAM";
constexpr const char* kLogName = "ssh.log";

// A command over ssh gets few folders on its PATH, and pip's is seldom one.
std::string far_command() {
  const std::string chosen = environment(kProgramVariable);
  return R"(sh -c 'PATH="$PATH:$HOME/.local/bin"; exec "$0" serve' )" +
         shell_quoted(chosen.empty() ? "warpsight" : chosen);
}

// As scp does, it switches off what a configuration may hold for logins.
std::vector<std::string> ssh_words(std::string host) {
  const std::optional<std::filesystem::path> ssh = find_program("ssh");
  if (!ssh) throw Error(host + ": ssh is not installed here");
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {*ssh,
          "-T",
          "-x",
          "-oClearAllForwardings=yes",
          "-oRemoteCommand=none",
          "-oPermitLocalCommand=no",
          "--",
          host,
          far_command()};
}

// It stays in our process group, so that it can ask for a password on the terminal.
int spawn_ssh(std::vector<std::string> words, int socket, const std::filesystem::path& log,
              pid_t& pid) {
  const std::vector<char*> argv = argv_of(words);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  const int error = posix_spawn(&pid, argv[0], &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

std::string last_lines_of(const std::filesystem::path& log) {
  constexpr std::size_t kMostLines = 3;
  std::vector<std::string> lines;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    if (!trim(line).empty()) lines.push_back(valid_utf8(trim(line).substr(0, 300)));
    if (lines.size() > kMostLines) lines.erase(lines.begin());
  }
  std::string text;
  for (const std::string& line : lines) text += "\n  " + line;
  return text;
}

}  // namespace

Connection::Connection(std::string host, Progress& progress)
    : host_(std::move(host)), progress_(progress) {
  check_host_name(host_);
  const std::vector<std::string> words = ssh_words(host_);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error(host_ + ": " + last_error());
  const int error = spawn_ssh(words, ends[1], folder_.path() / kLogName, ssh_);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw Error(host_ + ": cannot start ssh: " + std::generic_category().message(error));
  }
  socket_ = ends[0];
  link_.emplace(socket_, socket_);
}

Connection::~Connection() {
  close(socket_);
  if (ssh_ != 0) kill(ssh_, SIGTERM);
  end_ssh();
}

int Connection::end_ssh() {
  const pid_t pid = std::exchange(ssh_, 0);
  if (pid == 0) return -1;
  int status = 0;
  for (const auto end = std::chrono::steady_clock::now() + 2s;
       std::chrono::steady_clock::now() < end;) {
    if (waitpid(pid, &status, WNOHANG) != 0) return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    std::this_thread::sleep_for(2ms);
  }
  kill(pid, SIGKILL);
  waitpid(pid, &status, 0);
  return -1;
}

std::string Connection::why_it_ended(bool has_greeted) {
  constexpr int kBadUsage = 2;
  constexpr int kNotFound = 127;
  constexpr int kOfSsh = 255;
  const int status = end_ssh();
  // Ctrl+C reaches ssh too, and a moment before it cancels us.
  std::this_thread::sleep_for(100ms);
  progress_.check();
  const std::string said = last_lines_of(folder_.path() / kLogName);
  if (has_greeted) return "the connection was lost, or warpsight was killed there" + said;
  if (const std::string chosen = environment(kProgramVariable);
      status == kNotFound && !chosen.empty())
    return fmt::format("there is no program {} there, which {} names", chosen, kProgramVariable);
  if (status == kNotFound)
    return "warpsight is not on the PATH there. Install it, and link it as ~/.local/bin/warpsight "
           "or set WARPSIGHT_REMOTE_PROGRAM here to its path";
  if (status == kBadUsage && contains(said, "serve"))
    return "the warpsight there is too old to be asked from afar. Install this version there";
  return (status == kOfSsh ? "ssh cannot connect" : "warpsight did not start there") + said;
}

void Connection::await_greeting() {
  // A progress bar would write over ssh's questions.
  progress_.begin(isatty(STDERR_FILENO) != 0 ? "" : "Connecting to " + host_);
  while (true) {
    while (const std::optional<std::string> line = link_->next_line()) {
      if (!line->starts_with(kGreeting)) continue;
      const auto version = parse_integer(std::string_view(*line).substr(kGreeting.size()));
      if (version == kProtocolVersion) return;
      throw Error(fmt::format("the warpsight there is {} than this one. Install the same on both",
                              version < kProtocolVersion ? "older" : "newer"));
    }
    progress_.check();
    if (link_->has_ended()) throw Error(why_it_ended(false));
    link_->wait(50ms);
  }
}

Connection::Message Connection::await_answer(
    const std::function<void(const Message&)>& on_message) {
  // The far side speaks several times a second. Counting waits, and not the clock, lets this
  // machine sleep.
  constexpr int kMostSilentWaits = 600;
  for (int silent_waits = 0; silent_waits < kMostSilentWaits;) {
    while (std::optional<Message> message = link_->next()) {
      if (message->contains("error")) throw Error(message->at("error").get<std::string>());
      if (message->contains("done")) return std::move(*message);
      if (message->contains("stage")) {
        const auto stage = message->at("stage").get<std::string>();
        progress_.begin(stage.empty() ? host_ : host_ + ": " + stage);
        progress_.advance(message->value("fraction", -1.0));
      }
      if (on_message) on_message(*message);
    }
    progress_.check();
    if (link_->has_ended()) throw ConnectionLost(why_it_ended(true));
    silent_waits = link_->wait(50ms) ? 0 : silent_waits + 1;
    if (silent_waits > 0 && on_message) on_message(Message::object());
  }
  throw ConnectionLost("it has not answered for 30 s, so the connection seems to be lost");
}

Connection::Message Connection::ask(const Message& question,
                                    const std::function<void(const Message&)>& on_message) {
  try {
    await_greeting();
    link_->send(question);
    return await_answer(on_message);
  } catch (const ConnectionLost& error) {
    throw ConnectionLost(host_ + ": " + error.what());
  } catch (const Error& error) {
    throw Error(said_by(host_, error.what()));
  } catch (const Message::exception&) {
    throw Error(host_ + ": its answer cannot be understood");
  }
}

}  // namespace warpsight::remote
