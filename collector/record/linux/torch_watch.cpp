#include "collector/record/linux/torch_watch.h"

#include <condition_variable>
#include <fstream>
#include <sstream>

#include "base/text.h"

namespace warpsight::collector {
namespace {

using Clock = std::chrono::steady_clock;

// Importing PyTorch takes longer than this.
constexpr std::chrono::milliseconds kPeriod(200);
constexpr std::chrono::seconds kLongestPeriod(2);

std::string read_about(std::int64_t pid, const char* part) {
  std::ostringstream text;
  text << std::ifstream(fs::path("/proc") / std::to_string(pid) / part).rdbuf();
  return std::move(text).str();
}

std::int64_t parent_of(std::int64_t pid) {
  const std::string status = read_about(pid, "stat");
  // The name before it may hold anything.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  char state = 0;
  std::int64_t parent = 0;
  fields >> state >> parent;
  return parent;
}

const char* why_unhooked(std::int64_t pid, std::string_view maps) {
  // libtorch itself may lie in a folder such as python3.11.
  if (!contains(maps, "/libpython") && !contains(maps, "/bin/python") &&
      !contains(maps, "/libtorch_python"))
    return "it used libtorch without Python, and Warpsight attaches when Python imports torch";
  if (!contains(read_about(pid, "environ"), spool::kSessionVariable))
    return "it was started without Warpsight's environment variables; run 'warpsight record' "
           "inside whatever clears them";
  if (!contains(maps, "/libwarpsight_preload.so"))
    return "its Python was started without Warpsight's library in LD_PRELOAD, and did not run "
           "Warpsight's sitecustomize either";
  return "its Python did not run Warpsight's hook, which needs CPython 3.8 or later with ctypes, "
         "access to the recording, and an ordinary 'import torch'";
}

class Watch {
 public:
  Watch(std::int64_t program, OwnStream& own) : own_(own) { known_[program].is_ours = true; }

  void look() {
    std::map<std::int64_t, Process> alive;
    std::error_code failure;
    for (fs::directory_iterator entry("/proc", failure), end; !failure && entry != end;
         entry.increment(failure)) {
      const auto pid = parse_integer(entry->path().filename().string());
      if (!pid) continue;
      Process& process = alive[*pid] = find(*pid);
      if (process.is_ours && !process.is_settled && Clock::now() >= process.next_look)
        look_at(*pid, process);
    }
    known_ = std::move(alive);
  }

 private:
  struct Process {
    bool is_ours = false;
    bool is_settled = false;
    Clock::time_point first_seen = Clock::now();
    Clock::time_point next_look;
  };

  Process find(std::int64_t pid) {
    const auto [entry, is_new] = known_.try_emplace(pid);
    if (is_new && pid > 0) entry->second.is_ours = find(parent_of(pid)).is_ours;
    return entry->second;
  }

  // Reading a process's maps holds up its own calls of mmap, so an old one is read less often.
  void look_at(std::int64_t pid, Process& process) {
    const Clock::time_point now = Clock::now();
    process.next_look =
        now + std::min<Clock::duration>((now - process.first_seen) / 16, kLongestPeriod);
    const std::string maps = read_about(pid, "maps");
    if (!contains(maps, "/libtorch_cpu.so")) return;
    // The maps are read in pieces, so the mark may have come just too late for the first reading.
    const std::string again = contains(maps, spool::kHookMark) ? maps : read_about(pid, "maps");
    if (!contains(again, "/libtorch_cpu.so")) return;
    process.is_settled = true;
    if (contains(again, spool::kHookMark)) return;
    own_.warn("PyTorch ran in '" + std::string(trim(read_about(pid, "comm"))) +
              "', but its ops are not recorded: " + why_unhooked(pid, again));
  }

  OwnStream& own_;
  std::map<std::int64_t, Process> known_;
};

}  // namespace

void watch_for_unhooked_torch(const std::stop_token& stop, std::int64_t program, OwnStream& own) {
  Watch watch(program, own);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) watch.look();
}

}  // namespace warpsight::collector
