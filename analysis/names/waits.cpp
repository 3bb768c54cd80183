#include "analysis/names/waits.h"

#include <unordered_set>

namespace warpsight {

bool is_wait(std::string_view name, Kind kind) {
  if (owns_work(kind)) return name.starts_with("gloo:") || name.starts_with("mpi:");
  static const std::unordered_set<std::string_view> blocking_calls = {
      // For input.
      "poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "epoll_pwait2", "accept",
      "accept4", "recv", "recvfrom", "recvmsg", "recvmmsg", "msgrcv", "mq_receive",
      "mq_timedreceive",
      // For another thread.
      "futex", "sem_wait", "sem_timedwait", "sem_clockwait", "semop", "semtimedop",
      "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_join",
      "pthread_timedjoin_np", "pthread_barrier_wait", "pthread_mutex_lock",
      "pthread_mutex_timedlock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock",
      "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
      // For a process, a signal or the clock.
      "wait", "wait3", "wait4", "waitid", "waitpid", "pause", "sigwait", "sigwaitinfo",
      "sigtimedwait", "sigsuspend", "sleep", "usleep", "nanosleep", "clock_nanosleep"};
  return kind == Kind::Other && blocking_calls.contains(name);
}

}  // namespace warpsight
