// Keeps children in the recording when a launch script replaces LD_PRELOAD, or gives them a whole
// environment of their own. All of this may run after vfork, so it uses only the stack.

#include <array>
#include <cstring>

#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

namespace warpsight::preload {
namespace {

using Words = char* const*;

constexpr const char* kSession = "WARPSIGHT_SESSION=";
constexpr const char* kOwnPath = "WARPSIGHT_PRELOAD=";
constexpr const char* kPreload = "LD_PRELOAD=";
constexpr std::array kVariables = {kSession,
                                   kOwnPath,
                                   "WARPSIGHT_PYTHON=",
                                   "WARPSIGHT_PYTHON_HOOKS=",
                                   "CUDA_INJECTION64_PATH=",
                                   "NVTX_INJECTION64_PATH="};
// Beyond these, the caller's stack might not hold the copy.
constexpr std::size_t kMostVariables = 4096;
constexpr std::size_t kLongest = 4096;

// Copies, because setproctitle overwrites the first environment. The list ends in null.
std::array<std::array<char, kLongest>, kVariables.size()> texts;
std::array<char*, kVariables.size() + 1> inherited;

char* find(Words environment, const char* prefix) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (strncmp(*environment, prefix, strlen(prefix)) == 0) return *environment;
  }
  return nullptr;
}

char* append(char* end, const char* text) {
  const std::size_t size = strlen(text);
  memcpy(end, text, size + 1);
  return end + size;
}

template <class Function>
struct Next {
  const char* name;
  Function* function = nullptr;

  // Another library's constructor may start a program before ours has run.
  Function* get() {
    if (function == nullptr) function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
    return function;
  }
};

using Exec = int(const char*, Words, Words);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Words, Words);
constinit Next<Exec> next_execve{"execve"};
constinit Next<Exec> next_execvpe{"execvpe"};
constinit Next<Spawn> next_spawn{"posix_spawn"};
constinit Next<Spawn> next_spawnp{"posix_spawnp"};

[[gnu::constructor]] void remember_variables() {
  next_execve.get();
  next_execvpe.get();
  next_spawn.get();
  next_spawnp.get();
  std::size_t count = 0;
  for (const char* prefix : kVariables) {
    const char* variable = find(environ, prefix);
    if (variable == nullptr || strlen(variable) >= kLongest) continue;
    inherited[count] = texts[count].data();
    append(inherited[count++], variable);
  }
}

// Calls `start` with `given`, or with a copy that has what the recording needs.
template <class Start>
int with_recording(Words given, const Start& start) {
  const char* session = find(inherited.data(), kSession);
  const char* own_path = find(inherited.data(), kOwnPath);
  if (session == nullptr || own_path == nullptr) return start(given);
  own_path += strlen(kOwnPath);
  const char* their_session = find(given, kSession);
  const char* preload = find(given, kPreload);
  const bool is_preloaded = preload != nullptr && strstr(preload, own_path) != nullptr;
  // Another session is that of a recorder which the program itself has started.
  if (their_session != nullptr && (is_preloaded || strcmp(their_session, session) != 0))
    return start(given);

  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  const char* others = preload != nullptr ? preload : kPreload;
  if (count > kMostVariables || strlen(others) > kLongest) return start(given);
  auto** copy =
      static_cast<char**>(__builtin_alloca((count + inherited.size() + 1) * sizeof(char*)));
  char** end = copy;
  for (std::size_t i = 0; i < count; ++i) {
    if (is_preloaded || given[i] != preload) *end++ = given[i];
  }
  for (const char* prefix : kVariables) {
    char* variable = find(inherited.data(), prefix);
    if (their_session == nullptr && variable != nullptr && find(given, prefix) == nullptr)
      *end++ = variable;
  }
  if (!is_preloaded) {
    auto* joined = static_cast<char*>(__builtin_alloca(strlen(others) + strlen(own_path) + 2));
    const char* separator = strcmp(others, kPreload) == 0 ? "" : ":";
    append(append(append(joined, others), separator), own_path);
    *end++ = joined;
  }
  *end = nullptr;
  return start(copy);
}

int exec(Next<Exec>& next, const char* program, Words words, Words environment) {
  return with_recording(environment,
                        [&](Words whole) { return next.get()(program, words, whole); });
}

template <class... Arguments>
int spawn(Next<Spawn>& next, Words environment, Arguments... arguments) {
  return with_recording(environment, [&](Words whole) { return next.get()(arguments..., whole); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define WARPSIGHT_EXPORT extern "C" __attribute__((visibility("default")))

WARPSIGHT_EXPORT int execve(const char* path, Words words, Words environment) noexcept {
  return exec(next_execve, path, words, environment);
}
WARPSIGHT_EXPORT int execv(const char* path, Words words) noexcept {
  return exec(next_execve, path, words, environ);
}
WARPSIGHT_EXPORT int execvpe(const char* name, Words words, Words environment) noexcept {
  return exec(next_execvpe, name, words, environment);
}
WARPSIGHT_EXPORT int execvp(const char* name, Words words) noexcept {
  return exec(next_execvpe, name, words, environ);
}
WARPSIGHT_EXPORT int posix_spawn(pid_t* pid, const char* path,
                                 const posix_spawn_file_actions_t* actions,
                                 const posix_spawnattr_t* attributes, Words words,
                                 Words environment) {
  return spawn(next_spawn, environment, pid, path, actions, attributes, words);
}
WARPSIGHT_EXPORT int posix_spawnp(pid_t* pid, const char* name,
                                  const posix_spawn_file_actions_t* actions,
                                  const posix_spawnattr_t* attributes, Words words,
                                  Words environment) {
  return spawn(next_spawnp, environment, pid, name, actions, attributes, words);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// AddressSanitizer stops a program in which any library is loaded before its own. This is for when
// a script has replaced the ASAN_OPTIONS that say the same.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
WARPSIGHT_EXPORT const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

}  // namespace warpsight::preload
