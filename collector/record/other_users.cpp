#include "collector/record/other_users.h"

#include <sstream>

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/record/system.h"

namespace warpsight::collector {

bool OtherUsers::descends_from_program(pid_t pid) const {
  for (int generation = 0; pid > 0 && generation < 100; ++generation, pid = parent_of(pid)) {
    if (pid == program_) return true;
  }
  return false;
}

std::vector<OtherUsers::Process> OtherUsers::find_new() {
  std::vector<Process> found;
  std::set<pid_t> settled;
  for (const pid_t pid : all_processes()) {
    if (!settled_.contains(pid)) {
      // One of ours may change its user later, so it is looked at again.
      struct stat folder {};
      if (stat(("/proc/" + std::to_string(pid)).c_str(), &folder) != 0 ||
          folder.st_uid == geteuid())
        continue;
      const std::string status = process_file(pid, "status");
      const std::size_t users = status.find("\nUid:");
      if (users == std::string::npos) continue;
      uid_t real = 0;
      uid_t effective = 0;
      std::istringstream(status.substr(users + 5)) >> real >> effective;
      if (effective == geteuid()) continue;
      if (descends_from_program(pid))
        found.push_back({pid, effective, std::string(trim(process_file(pid, "comm")))});
    }
    settled.insert(pid);
  }
  settled_ = std::move(settled);
  return found;
}

}  // namespace warpsight::collector
