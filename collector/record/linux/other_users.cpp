#include "collector/record/linux/other_users.h"

#include <fstream>
#include <optional>
#include <sstream>

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/record/linux/system.h"

namespace warpsight::collector {
namespace {

std::optional<OtherUsers::Process> read_process(pid_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  OtherUsers::Process process{.pid = pid};
  for (std::string line; std::getline(status, line);) {
    std::istringstream values(line.substr(line.find(':') + 1));
    if (line.starts_with("Name:")) process.name = trim(values.view());
    if (line.starts_with("PPid:")) values >> process.parent;
    // The second is the effective user.
    if (line.starts_with("Uid:") && values >> process.user >> process.user) return process;
  }
  return std::nullopt;
}

}  // namespace

bool OtherUsers::descends_from_program(const Process& process) const {
  std::optional<Process> ancestor = process;
  for (int generation = 0; ancestor && generation < 100; ++generation) {
    if (ancestor->pid == program_) return true;
    ancestor = read_process(ancestor->parent);
  }
  return false;
}

std::vector<OtherUsers::Process> OtherUsers::find_new() {
  std::vector<Process> found;
  std::set<pid_t> settled;
  std::error_code unreadable;
  for (fs::directory_iterator entry("/proc", unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    const auto pid =
        static_cast<pid_t>(parse_integer(entry->path().filename().string()).value_or(0));
    if (pid == 0) continue;
    if (!settled_.contains(pid)) {
      // One of ours may change its user later, so it is looked at again.
      struct stat status {};
      if (stat(entry->path().c_str(), &status) != 0 || status.st_uid == geteuid()) continue;
      const std::optional<Process> process = read_process(pid);
      if (!process || process->user == geteuid()) continue;
      if (descends_from_program(*process)) found.push_back(*process);
    }
    settled.insert(pid);
  }
  settled_ = std::move(settled);
  return found;
}

}  // namespace warpsight::collector
