#include "collector/record/spool.h"

#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace warpsight::collector {
namespace {

using spool::Control;

constexpr const char* kSharedMemory = "/dev/shm";
constexpr std::string_view kMemoryPrefix = "warpsight-";
constexpr const char* kLinkToMemory = "memory";
constexpr std::uint32_t kMostStreams = 1 << 20;

bool ticks_can_be_tsc() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  // The kernel has then checked that it is steady, and the same on all cores.
  return source == "tsc";
}

bool is_own_folder(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

std::shared_ptr<char> make_control(const fs::path& folder) {
  const Descriptor file = Descriptor::open(folder / spool::kControlFile, O_RDWR | O_CREAT | O_EXCL);
  if (!file) return nullptr;
  errno = posix_fallocate(file.number(), 0, sizeof(Control));
  return errno == 0 ? map_file(file, sizeof(Control), true) : nullptr;
}

std::shared_ptr<char> open_control(const fs::path& folder) {
  if (!is_own_folder(folder)) return nullptr;
  std::shared_ptr<char> memory =
      map_file(Descriptor::open(folder / spool::kControlFile, O_RDWR), sizeof(Control), true);
  const bool is_ours =
      memory && reinterpret_cast<Control*>(memory.get())->magic == spool::kSharedMagic;
  if (!is_ours) memory.reset();
  return memory;
}

fs::path spool_folder_in(const Control& control) {
  return std::string(control.spool_folder.data(),
                     strnlen(control.spool_folder.data(), control.spool_folder.size()));
}

std::size_t most_open_streams() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 0;
}

// Not remove_all: whatever else somebody has put there stays.
void remove_spool_folder(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(spool::kStreamPrefix) || name.starts_with(spool::kRingPrefix) ||
        name == kJobFile || name == kEndFile || name == kLinkToMemory)
      fs::remove(entry.path(), ignored);
  }
  fs::remove(folder, ignored);
}

}  // namespace

Spool Spool::create(const fs::path& output) {
  const auto failure = [&] {
    return Error(output.string() + ": cannot write it: " + last_error());
  };
  std::string folder = fs::absolute(output).string().append(kSpoolEnding);
  if (mkdtemp(folder.data()) == nullptr) throw failure();
  Spool made;
  made.folder_ = folder;

  std::string memory = std::string(kSharedMemory).append("/").append(kMemoryPrefix) + "XXXXXX";
  if (mkdtemp(memory.data()) != nullptr) {
    made.memory_ = memory;
    if (symlink(memory.c_str(), (made.folder_ / kLinkToMemory).c_str()) == 0)
      made.control_ = make_control(memory);
    if (!made.control_) made.remove_shared_memory();
  }
  // A file on disk can be shared too. It is only slower.
  if (!made.control_) made.control_ = make_control(made.memory_ = folder);

  made.own_file_ = Descriptor::open(made.own_stream_file(), O_RDWR | O_CREAT);
  if (!made.control_ || !made.own_file_ ||
      (fallocate(made.own_file_.number(), FALLOC_FL_KEEP_SIZE, 0, 1 << 18) != 0 &&
       (errno == ENOSPC || errno == EDQUOT))) {
    const int cause = errno;
    made.remove();
    errno = cause;
    throw failure();
  }

  made.lock_ = Descriptor::open(made.memory_, O_RDONLY);
  made.lock_.lock_alone();
  // Other nodes see only this lock.
  made.own_file_.lock_alone();
  Control& control = *new (made.control_.get()) Control{.magic = 0};
  control.ticks_are_tsc = ticks_can_be_tsc();
  control.epoch_offset = spool::nanos_on(CLOCK_REALTIME) - spool::nanos_on(CLOCK_MONOTONIC);
  made.publish_folder();
  std::atomic_ref(control.magic).store(spool::kSharedMagic);
  return made;
}

Spool::Spool(const fs::path& folder) : folder_(folder) {
  std::error_code missing;
  memory_ = fs::read_symlink(folder / kLinkToMemory, missing);
  // The link is followed only to what could be ours, since that folder is removed in the end.
  if (memory_.parent_path() != kSharedMemory ||
      !memory_.filename().string().starts_with(kMemoryPrefix))
    memory_ = folder;
  control_ = open_control(memory_);
  if (!control_) memory_.clear();
}

fs::path Spool::stream_file(std::uint32_t number) const {
  return folder_ / (spool::kStreamPrefix + std::to_string(number));
}

fs::path Spool::own_stream_file() const {
  return folder_ / spool::kOwnStream;
}

void Spool::name_job(std::string_view job) const {
  Descriptor::open(folder_ / kJobFile, O_WRONLY | O_CREAT).write_at(0, job);
}

void Spool::mark_ended() const {
  Descriptor::open(folder_ / kEndFile, O_WRONLY | O_CREAT);
}

void Spool::publish_folder() {
  spool::Path path{};
  folder_.string().copy(path.data(), path.size() - 1);
  control()->spool_folder = path;
}

bool Spool::save(std::uint32_t number, const RingReader& ring) {
  if (const auto open = open_streams_.find(number); open != open_streams_.end())
    return ring.save(open->second, buffer_);
  const bool may_stay_open = open_streams_.size() < most_open_streams();
  if (!may_stay_open && ring.is_empty()) return true;
  Descriptor file = Descriptor::open(stream_file(number), O_RDWR | O_CREAT);
  const bool is_saved = file && ring.save(file, buffer_);
  if (file && may_stay_open) open_streams_[number] = std::move(file);
  return is_saved;
}

bool Spool::is_gone() const {
  return access(own_stream_file().c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool Spool::move_away(OwnStream& own) {
  std::error_code unusable;
  const fs::path temporary = fs::temp_directory_path(unusable);
  std::string folder =
      ((unusable ? "/tmp" : fs::absolute(temporary, unusable)) / folder_.stem()).string();
  if (mkdtemp(folder.append(kSpoolEnding).data()) == nullptr) return false;
  drain();  // Opens the streams of threads that began just before the folder was emptied.
  const fs::path old = std::exchange(folder_, folder);
  left_folders_.push_back(old);
  Descriptor own_file = Descriptor::open(own_stream_file(), O_RDWR | O_CREAT);
  own_file.lock_alone();
  bool is_whole = own.move_to(std::move(own_file)) && memory_ != old;
  if (memory_ != old) fs::create_symlink(memory_, folder_ / kLinkToMemory, unusable);
  for (auto& [number, file] : open_streams_) {
    Descriptor copy = Descriptor::open(stream_file(number), O_RDWR | O_CREAT);
    is_whole &= copy.copy_from(file);
    file = std::move(copy);
  }
  publish_folder();
  if (!is_whole || open_streams_.size() >= most_open_streams())
    own.warn("The program removed the recording's folder, and events may be missing");
  return true;
}

void Spool::find_new_rings() {
  if (!control_) return;
  while (announced_ < std::min(control()->streams.load(), kMostStreams))
    not_yet_seen_.insert(announced_++);
  std::erase_if(not_yet_seen_, [this](std::uint32_t number) {
    const std::string name = spool::kRingPrefix + std::to_string(number);
    std::optional<RingReader> ring = RingReader::open(memory_ / name);
    if (!ring) ring = RingReader::open(folder_ / name);
    if (ring) rings_.emplace(number, std::move(*ring));
    return ring.has_value();
  });
}

bool Spool::drain() {
  find_new_rings();
  bool is_all_saved = true;
  for (const auto& [number, ring] : rings_) is_all_saved &= save(number, ring);
  return is_all_saved;
}

std::set<std::int64_t> Spool::release_finished_rings() {
  std::set<std::int64_t> pids;
  std::erase_if(rings_, [&](const auto& entry) {
    const RingReader& ring = entry.second;
    // The locks of a network file system can fail the writer and still answer us.
    const bool has_ended =
        !ring.has_writer() &&
        (ring.path().parent_path().parent_path() == kSharedMemory || !ring.writers_pid_exists());
    const bool is_released = has_ended && save(entry.first, ring) &&
                             (unlink(ring.path().c_str()) == 0 || errno == ENOENT);
    if (is_released) pids.insert(ring.writers_pid());
    return is_released;
  });
  return pids;
}

std::set<std::int64_t> Spool::writers() {
  find_new_rings();
  std::set<std::int64_t> pids;
  for (const auto& entry : rings_) {
    if (entry.second.has_writer()) pids.insert(entry.second.writers_pid());
  }
  return pids;
}

bool Spool::is_in_use() {
  return lock_on(memory_) == Lock::Held || lock_on(own_stream_file()) == Lock::Held ||
         !writers().empty();
}

void Spool::count_new_records(spool::Tally& tally) const {
  for (std::uint32_t number = 0; number < announced_; ++number) {
    if (not_yet_seen_.contains(number)) continue;
    const auto ring = rings_.find(number);
    const std::uint64_t from = tally.position(number);
    if (ring != rings_.end() && ring->second.saved() == from) continue;
    const Descriptor file = Descriptor::open(stream_file(number), O_RDONLY);
    const std::uint64_t to = ring != rings_.end() ? ring->second.saved() : file.size();
    if (to <= from) continue;
    if (const std::shared_ptr<char> bytes = map_file(file, to, false))
      tally.add(number, {bytes.get() + from, to - from});
  }
}

void Spool::write_last_words(OwnStream& own) const {
  if (!control_) return;
  own.anchor(*control());
  if (const std::uint32_t count = control()->broken_streams.load())
    own.warn("Threads found no room on the disk, and their later events are missing", count);
  if (control()->follows_profiler_calls && control()->profiler_starts.load() == 0)
    own.warn("The program never called cudaProfilerStart, so capture never began");
}

void Spool::remove_shared_memory() {
  std::error_code ignored;
  if (!memory_.empty() && memory_ != folder_) fs::remove_all(memory_, ignored);
  for (const auto& entry : rings_) fs::remove(entry.second.path(), ignored);
  fs::remove(folder_ / kLinkToMemory, ignored);
  fs::remove(folder_ / spool::kControlFile, ignored);
  for (const fs::path& left : left_folders_) remove_spool_folder(left);
  rings_.clear();
  control_.reset();
  memory_.clear();
}

void Spool::remove() {
  // NFS keeps a file that is open, under another name.
  open_streams_.clear();
  own_file_ = Descriptor();
  find_new_rings();
  remove_shared_memory();
  remove_spool_folder(folder_);
}

void free_abandoned_memory() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(kSharedMemory, ignored)) {
    if (!entry.path().filename().string().starts_with(kMemoryPrefix)) continue;
    const std::shared_ptr<char> control = open_control(entry.path());
    if (!control || lock_on(entry.path()) != Lock::Free) continue;
    const fs::path folder = spool_folder_in(*reinterpret_cast<Control*>(control.get()));
    Spool spool(folder);
    if (spool.memory() == entry.path()) {
      if (spool.is_in_use() || !spool.drain()) continue;
      OwnStream own(Descriptor::open(folder / (spool::kStreamPrefix + std::string("last-words")),
                                     O_WRONLY | O_CREAT | O_EXCL));
      spool.write_last_words(own);
      if (own.unsaved().empty()) spool.remove_shared_memory();
    } else if (!fs::exists(folder, ignored) &&
               fs::file_time_type::clock::now() - entry.last_write_time(ignored) >
                   std::chrono::hours(24)) {
      // Its spool was deleted. The wait is for one that was only moved.
      fs::remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace warpsight::collector
