#include "collector/inject/session.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/inject/stream.h"

namespace warpsight::inject {

constinit spool::Control* control = nullptr;

namespace {

spool::Path folder;

void* map_control() {
  spool::Path path;
  if (snprintf(path.data(), path.size(), "%s/%s", folder.data(), spool::kControlFile) >=
      std::ssize(path))
    return MAP_FAILED;
  const int file = open(path.data(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  // The recorder looks out for these too, but may miss one that is soon over.
  if (file < 0 && errno == EACCES) {
    dprintf(STDERR_FILENO, "warpsight: warning: '%s' runs as another user, and is not recorded\n",
            program_invocation_short_name);
  }
  if (file < 0) return MAP_FAILED;
  struct stat status {};
  void* memory = MAP_FAILED;
  if (fstat(file, &status) == 0 && status.st_size == sizeof(spool::Control))
    memory = mmap(nullptr, sizeof(spool::Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory;
}

void join() {
  const char* named = secure_getenv(spool::kSessionVariable);
  if (named == nullptr) return;
  snprintf(folder.data(), folder.size(), "%s", named);
  void* memory = map_control();
  if (memory == MAP_FAILED) return;
  auto* found = static_cast<spool::Control*>(memory);
  if (found->magic == spool::kSharedMagic && prepare_streams()) control = found;
}

}  // namespace

bool join_session() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  // A program may begin to record itself later.
  if (control == nullptr && secure_getenv(spool::kSessionVariable) == nullptr) return false;
  const int callers_errno = errno;
  pthread_once(&once, join);
  errno = callers_errno;
  return control != nullptr;
}

const char* session_folder() {
  return folder.data();
}

}  // namespace warpsight::inject
