#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "app/engine/job_files.h"

// Chooses the file for a recording, so that it replaces neither the recording of another rank nor,
// if it has failed, a better one. It needs no locks and compares no clocks, so it works across the
// nodes that share a folder.
namespace warpsight {

// A name that no other recorder takes while this, or a copy of it, lives.
struct ClaimedName {
  std::filesystem::path path;
  std::string remark;  // Why it is not the name that was expected. Else empty.
  bool spares_better_file = false;
  std::shared_ptr<const void> claim;
};

// How a recording went, to weigh against the file that it would replace.
struct Worth {
  enum class Ending : std::uint8_t { Finished, Interrupted, Failed };

  Ending ending = Ending::Finished;
  std::function<std::int64_t()> count_events;  // Called only if there is such a file.
};

// Whether `file` holds something that such a recording must not replace.
bool is_worth_more(const std::filesystem::path& file, const Worth& worth);

// The rank that srun, mpirun or torchrun gave to this process, if it is one of several.
std::optional<std::int64_t> rank_of_recorder();

// A dash and four letters that all ranks of one launch share. Empty with no launcher.
std::string tag_of_launch();

class OutputName {
 public:
  // Call it before the program starts: a file that is written from now on is never replaced.
  explicit OutputName(std::filesystem::path given);

  // The name unless something comes in the way: the one given, or that with our rank in it.
  const std::filesystem::path& expected() const { return expected_; }
  const JobStamp& stamp() const { return stamp_; }

  // Makes the folder again if the program has removed it, and gives the name as it can be reached.
  std::filesystem::path restore_folder() const;
  // `spool` is ours, or empty.
  ClaimedName claim(const Worth& worth, const std::filesystem::path& spool = {}) const;

 private:
  bool is_of_another_recorder(const std::filesystem::path& file) const;
  bool has_company(const std::filesystem::path& given, const std::filesystem::path& spool) const;

  std::filesystem::path given_;
  std::filesystem::path absolute_;
  std::filesystem::path expected_;
  JobStamp stamp_;
  std::map<std::filesystem::path, std::string> versions_;  // At the start, by file name.
};

}  // namespace warpsight
