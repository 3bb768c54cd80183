// Preloaded, this gives flock the rules of NFS: a lock needs a file that is open in the same way.
// With FAKE_NO_LOCKS it has none at all, as on Lustre that is mounted without them.

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those of libc are reserved.
extern "C" int flock(int file, int operation) noexcept {
  struct stat status {};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    const int access = fcntl(file, F_GETFL) & O_ACCMODE;
    const bool is_refused = ((operation & LOCK_EX) != 0 && access == O_RDONLY) ||
                            ((operation & LOCK_SH) != 0 && access == O_WRONLY);
    if (is_refused || getenv("FAKE_NO_LOCKS") != nullptr) {
      errno = is_refused ? EBADF : ENOSYS;
      return -1;
    }
  }
  return static_cast<int>(syscall(SYS_flock, file, operation));
}
