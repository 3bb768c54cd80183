#include "collector/record/child.h"

#include <array>
#include <atomic>
#include <thread>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/run_program.h"
#include "storage/model/secrets.h"

namespace warpsight::collector {
namespace {

constexpr std::array kForwarded = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

std::atomic<pid_t> forward_to = 0;

void forward(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t child = forward_to;
  // The terminal sends Ctrl+C to the child as well, but a hang-up only to a session's leader.
  const bool child_has_it = info->si_code == SI_KERNEL ? signal != SIGHUP || getsid(0) != getpid()
                                                       : info->si_pid == child;
  const int callers_errno = errno;
  if (child > 0 && !child_has_it) kill(child, signal);
  errno = callers_errno;
}

std::string signal_name(int signal) {
  static const std::map<int, const char*> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}};
  const auto found = names.find(signal);
  return found != names.end() ? found->second : "signal " + std::to_string(signal);
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: " + last_error());
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

struct Launch {
  std::vector<char*> words;
  std::vector<char*> environment;
  const char* folder;
  int output;  // Or -1.
  int failure;
  sigset_t mask;
};

// Other threads may have held locks at the fork, so this calls nothing that takes one.
[[noreturn]] void become_program(Launch& launch) {
  // Warpsight ignores these for its own sake, and a program would inherit that.
  signal(SIGXFSZ, SIG_DFL);
  if (launch.output >= 0) {
    for (const int number : {SIGPIPE, SIGINT, SIGTERM}) signal(number, SIG_DFL);
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    dup2(launch.output, 1);
    dup2(launch.output, 2);
  }
  sigprocmask(SIG_SETMASK, &launch.mask, nullptr);
  if (*launch.folder == '\0' || chdir(launch.folder) == 0) {
    environ = launch.environment.data();
    execvp(launch.words[0], launch.words.data());
  }
  const int cause = errno;
  _exit(write(launch.failure, &cause, sizeof cause) < 0 ? 126 : 127);
}

}  // namespace

Environment environment_with(const std::vector<std::string>& changes) {
  Environment environment;
  const auto set = [&environment](std::string_view entry) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string_view::npos)
      environment[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
  };
  for (char** entry = environ; *entry != nullptr; ++entry) set(*entry);
  for (const std::string& change : changes) set(change);
  return environment;
}

Child::Child(const Program& program, const Environment& environment, const Watcher& watcher)
    : watcher_(watcher) {
  if (program.words.empty()) throw Error("give a program to run");
  if (program.running_pid != 0) {
    pid_ = program.running_pid;
    follow_parent(environment);
    return;
  }
  std::error_code unknown;
  if (!program.folder.empty() && !fs::is_directory(program.folder, unknown))
    throw Error(program.folder.string() + ": there is no such folder");
  std::vector<std::string> words = program.words;
  std::vector<std::string> entries;
  entries.reserve(environment.size());
  for (const auto& [name, value] : environment) entries.push_back(name + '=' += value);
  Pipe failure;
  std::optional<Pipe> output;
  if (watcher.on_output) output.emplace();
  Launch launch{argv_of(words), argv_of(entries), program.folder.c_str(),
                output ? output->writer.number() : -1, failure.writer.number()};

  signal(SIGCHLD, SIG_DFL);  // If it is ignored, a child's status is thrown away.
  // A signal that comes before it can be forwarded waits.
  sigset_t forwarded;
  sigemptyset(&forwarded);
  for (const int number : kForwarded) sigaddset(&forwarded, number);
  pthread_sigmask(SIG_BLOCK, &forwarded, &launch.mask);
  started_ = std::chrono::steady_clock::now();
  pid_ = fork();
  if (pid_ == 0) become_program(launch);
  int cause = pid_ < 0 ? errno : 0;
  if (pid_ > 0 && !output) forward_signals();
  pthread_sigmask(SIG_SETMASK, &launch.mask, nullptr);

  failure.writer = Descriptor();
  while (pid_ > 0 && read(failure.reader.number(), &cause, sizeof cause) < 0 && errno == EINTR) {
  }
  if (cause != 0) {
    restore_signals();
    if (pid_ > 0) waitpid(pid_, nullptr, 0);
    throw Error(mask_secrets_in_words(words)[0] +
                ": cannot run it: " + std::generic_category().message(cause));
  }
  if (output) {
    output_ = std::move(output->reader);
    fcntl(output_.number(), F_SETFL, O_NONBLOCK);
  }
  // It stays a zombie until reap(), so its pid cannot come to mean another process.
  ended_ = std::async(std::launch::async, [pid = pid_] {
    siginfo_t info;
    while (waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    return std::chrono::steady_clock::now();
  });
}

Child::~Child() {
  if (!ended_.valid()) return;
  // Something went wrong on our side. A program on the user's terminal is left to finish.
  if (output_) send(SIGKILL);
  gives_up_ = true;
  reap();
}

void Child::follow_parent(const Environment& environment) {
  is_parent_ = true;
  for (const auto& [name, value] : environment) watcher_.on_environment(name, value);
  started_ = std::chrono::steady_clock::now();
  ended_ = std::async(std::launch::async, [this] {
    while (getppid() == pid_ && !gives_up_)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return std::chrono::steady_clock::now();
  });
}

void Child::forward_signals() {
  forward_to = pid_;
  struct sigaction action {};
  action.sa_sigaction = forward;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int number : kForwarded) sigaction(number, &action, &old_actions_[number]);
}

void Child::restore_signals() {
  if (old_actions_.empty()) return;
  forward_to = 0;
  for (const auto& [number, action] : old_actions_) sigaction(number, &action, nullptr);
  old_actions_.clear();
}

void Child::pass_on_output() {
  std::array<char, 65536> bytes;
  // Not until it is empty: a program that prints for ever must not keep us from the rings.
  for (int reads = 0; output_ && reads < 64; ++reads) {
    const ssize_t count = read(output_.number(), bytes.data(), bytes.size());
    if (count <= 0) return;
    watcher_.on_output({bytes.data(), static_cast<std::size_t>(count)});
  }
}

bool Child::wait_for(std::chrono::milliseconds time) {
  const bool has_ended = ended_.wait_for(time) == std::future_status::ready;
  pass_on_output();
  const Stop wanted = watcher_.wants_stop ? watcher_.wants_stop() : Stop::No;
  if (wanted > stop_sent_) send((stop_sent_ = wanted) == Stop::Kill ? SIGKILL : SIGINT);
  return has_ended;
}

void Child::send(int signal) const {
  kill(output_ ? -pid_ : pid_, signal);
}

Ending Child::reap() {
  Ending ending{.wall = std::chrono::nanoseconds(ended_.get() - started_).count()};
  ending.is_known = !is_parent_;
  if (is_parent_) return ending;
  restore_signals();
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  ending.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (WIFSIGNALED(status)) ending.signal = signal_name(WTERMSIG(status));
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    ending.cpu += Nanos{time.tv_sec} * 1'000'000'000 + Nanos{time.tv_usec} * 1000;
  return ending;
}

Ending run_unrecorded(const Program& program, const Watcher& watcher) {
  Child child(program, environment_with(program.environment), watcher);
  while (!child.wait_for(std::chrono::milliseconds(5))) {
  }
  return child.reap();
}

}  // namespace warpsight::collector
