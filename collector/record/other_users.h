#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <sys/types.h>

namespace warpsight::collector {

// Looks out for descendants of a program that run as another user. They cannot join the recording,
// since a spool that other users could write to could be forged by any of them.
class OtherUsers {
 public:
  struct Process {
    pid_t pid = 0;
    uid_t user = 0;
    std::string name;
  };

  explicit OtherUsers(pid_t program) : program_(program) {}

  // The processes that no earlier call has found.
  std::vector<Process> find_new();

 private:
  bool descends_from_program(pid_t pid) const;

  pid_t program_;
  std::set<pid_t> settled_;
};

}  // namespace warpsight::collector
