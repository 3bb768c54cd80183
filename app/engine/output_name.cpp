#include "app/engine/output_name.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>

#include <fmt/core.h>

#include "analysis/run/run_state.h"
#include "base/environment.h"
#include "base/text.h"
#include "storage/document/file_facts.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

struct Task {
  std::int64_t rank = 0;
  std::string size;
};

std::optional<Task> task_of_recorder() {
  // The innermost launcher first: mpirun and torchrun pass on what srun or sbatch set.
  constexpr std::array<std::pair<const char*, const char*>, 6> kLaunchers = {
      {{"RANK", "WORLD_SIZE"},
       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
       {"SLURM_PROCID", "SLURM_NTASKS"}}};
  for (const auto& [rank_name, size_name] : kLaunchers) {
    const std::int64_t rank = parse_integer(environment(rank_name)).value_or(-1);
    if (rank >= 0 && parse_integer(environment(size_name)) > 1)
      return Task{rank, environment(size_name)};
  }
  return std::nullopt;
}

// The same for all tasks of one launch, on any node.
std::string launch_of(const Task& task) {
  std::string launch = task.size;
  for (const char* name : {"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE", "PBS_JOBID",
                           "LSB_JOBID", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"})
    launch += ' ' + environment(name);
  return launch;
}

// It differs after each save. Empty if there is no such file.
std::string version_of(const fs::path& file) {
  std::error_code missing;
  // NFS asks the server again only when a file is opened.
  if (fs::is_regular_file(file, missing)) const std::ifstream fresh(file);
  const fs::file_time_type time = fs::last_write_time(file, missing);
  if (missing) return {};
  return fmt::format("{} {} {}", time.time_since_epoch().count(), fs::file_size(file, missing),
                     stamp_of(file).value_or(JobStamp()).start);
}

// As in "out-3.warpsight" or "rank03/out.warpsight", for rank 3.
bool has_number(const fs::path& name, std::int64_t number) {
  const std::string text = (name.parent_path().filename() / name.filename()).string();
  constexpr std::string_view kDigits = "0123456789";
  for (std::size_t at = text.find_first_of(kDigits); at != std::string::npos;) {
    const std::size_t end = text.find_first_not_of(kDigits, at);
    if (parse_integer(text.substr(at, end - at)) == number) return true;
    at = text.find_first_of(kDigits, end);
  }
  return false;
}

fs::path claim_file(const fs::path& name) {
  return name.parent_path() / ('.' + name.filename().string() + ".claim");
}

// Null if another recorder has the name. Making a file that must be new is atomic, on NFS too.
std::shared_ptr<const void> try_claim(const fs::path& name, const fs::path& spool) {
  const fs::path path = fs::absolute(claim_file(name));
  std::FILE* file = std::fopen(path.string().c_str(), "wbx");
  // After any other failure the save fails too, and says why.
  if (file == nullptr) return errno == EEXIST ? nullptr : std::make_shared<int>();
  std::fputs(spool.string().c_str(), file);
  std::fclose(file);
  return std::shared_ptr<const fs::path>(new fs::path(path), [](const fs::path* claimed) {
    std::error_code gone;
    fs::remove(*claimed, gone);
    delete claimed;
  });
}

// A recorder that was killed as it saved holds its name until its spool is gone.
void drop_abandoned_claim(const fs::path& name) {
  const fs::path path = claim_file(name);
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return;
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(path, missing);
  std::string spool;
  std::getline(std::ifstream(path), spool);
  if (spool.empty() ? age > std::chrono::minutes(10) : !fs::exists(spool, missing))
    fs::remove(path, missing);
}

// Of a recorder under this name that is running, or that has just ended and so is saving.
std::string job_in_progress(const fs::path& name) {
  for (const fs::path& spool : collector::spools_for(name)) {
    std::string job = collector::job_of(spool);
    if (!job.empty() && (collector::is_in_use(spool) || collector::has_just_ended(spool)))
      return job;
  }
  return {};
}

}  // namespace

bool is_worth_more(const fs::path& file, const Worth& worth) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing) || fs::is_empty(file, missing)) return false;
  // A file that cannot be read now may still be good.
  const db::FileFacts old = db::read_facts(file).value_or(db::FileFacts{.rows = 1});
  if (old.rows == 0) return false;
  const std::int64_t events = worth.count_events();
  if (worth.ending == Worth::Ending::Finished) return events == 0;
  // Not even an interrupted one: SIGTERM is how a launcher ends the other ranks of a failed job.
  if (failure_of({.metadata = old.metadata}).empty()) return true;
  // Ctrl+C is how the recording of a server ends, and also how a wrong start does.
  return (worth.ending == Worth::Ending::Interrupted ? events * 10 : events) < old.rows;
}

std::optional<std::int64_t> rank_of_recorder() {
  const std::optional<Task> task = task_of_recorder();
  return task ? std::optional(task->rank) : std::nullopt;
}

std::string tag_of_launch() {
  const std::optional<Task> task = task_of_recorder();
  if (!task) return {};
  std::string tag = "-";
  for (std::size_t hash = std::hash<std::string>()(launch_of(*task)); tag.size() < 5; hash /= 26)
    tag += static_cast<char>('a' + hash % 26);
  return tag;
}

OutputName::OutputName(fs::path given) : given_(std::move(given)), expected_(given_) {
  std::error_code no_folder;
  absolute_ = fs::absolute(given_, no_folder);
  const std::optional<Task> task = task_of_recorder();
  stamp_.task = rank_of_recorder();
  stamp_.start = stamp_.end =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  // Recorders with no launcher are one job if they found the same files under their name, or one
  // another. The spools come first, since each goes only once its file is there.
  const std::string joined = task ? "" : job_in_progress(given_);
  std::string job = task ? launch_of(*task) : "";
  for (const fs::path& file : files_named(given_)) {
    // Of a large job, a rank looks only at the files that it might replace.
    const std::string name = file.filename().string();
    if (task && contains(name, ".rank") && file.filename() != given_.filename() &&
        !contains(name + '.', fmt::format(".rank{}.", task->rank)))
      continue;
    const std::string& version = versions_[name] = version_of(file);
    if (!task) job += version + '\n';
  }
  stamp_.id = !joined.empty() ? joined : fmt::format("{:016x}", std::hash<std::string>()(job));
  // The user may have put the rank in the name already.
  if (task && task->rank > 0 && !has_number(given_, task->rank))
    expected_ = tagged_name(given_, {.rank = task->rank});
  drop_abandoned_claim(expected_);
}

bool OutputName::is_of_another_recorder(const fs::path& file) const {
  const std::string version = version_of(file);
  if (version.empty()) return false;
  const std::optional<JobStamp> stamp = stamp_of(file);
  // `recover` may have written what we had so far.
  if (stamp && stamp->start == stamp_.start && stamp->task == stamp_.task) return false;
  const auto at_start = versions_.find(file.filename());
  if (at_start == versions_.end() || at_start->second != version) return true;
  if (stamp && !stamp_.task) return stamp->id == stamp_.id;
  return stamp && stamp->task != stamp_.task && stamp->is_of_same_job(stamp_);
}

// Whether other ranks were given this name too.
bool OutputName::has_company(const fs::path& given, const fs::path& spool) const {
  const auto is_running = [&](const fs::path& each) {
    return each.filename() != spool.filename() && collector::is_in_use(each);
  };
  const std::optional<JobStamp> old = stamp_of(given);
  return std::ranges::any_of(collector::spools_for(given), is_running) ||
         (old && old->task != stamp_.task) || is_of_another_recorder(given);
}

fs::path OutputName::restore_folder() const {
  std::error_code failure;
  // A working folder that was removed stays removed for us, even once it is made again.
  fs::path given = fs::current_path(failure).empty() ? absolute_ : given_;
  if (given.has_parent_path()) fs::create_directories(given.parent_path(), failure);
  return given;
}

ClaimedName OutputName::claim(const Worth& worth, const fs::path& spool) const {
  const fs::path given = restore_folder();
  NameTags tags;
  if (expected_ != given_ || (stamp_.task > 0 && has_company(given, spool)))
    tags.rank = stamp_.task;
  ClaimedName name;
  while (true) {
    name.path = tagged_name(given, tags);
    name.claim = try_claim(name.path, spool);
    if (!name.claim || is_of_another_recorder(name.path)) {
      if (name.remark.empty())
        name.remark = name.path.string() + " is kept, since another recorder wrote it meanwhile";
      if (stamp_.task && !tags.rank && !tags.has_failed) {
        tags.rank = stamp_.task;
      } else {
        ++tags.part;
      }
    } else if (!tags.has_failed && is_worth_more(name.path, worth)) {
      name.remark = name.path.string() + " is kept as it was, since this recording " +
                    (worth.ending == Worth::Ending::Finished ? "is empty" : "did not finish");
      name.spares_better_file = tags.has_failed = true;
    } else if (tags.has_failed && is_worth_more(name.path, {.count_events = [] { return 0; }})) {
      ++tags.part;
    } else {
      return name;
    }
  }
}

}  // namespace warpsight
