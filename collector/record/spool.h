#pragma once

#include <map>
#include <set>
#include <vector>

#include "collector/read/tally.h"
#include "collector/record/own_stream.h"
#include "collector/record/ring_reader.h"

namespace warpsight::collector {

// Follows the output's name, with any letters for the Xs.
inline constexpr std::string_view kSpoolEnding = ".spool-XXXXXX";
inline constexpr std::string_view kJobFile = "job";
// Made as the recorder turns to saving. One that was killed leaves none.
inline constexpr std::string_view kEndFile = "ended";

// A recording on its way: a folder of streams beside the output, with a link to a folder in shared
// memory that holds the control file and the rings. Only this user can enter either.
class Spool {
 public:
  // Makes both folders, and marks them as in use for as long as it lives.
  static Spool create(const fs::path& output);
  // Opens a spool that exists, whose shared memory may be gone.
  explicit Spool(const fs::path& folder);

  const fs::path& folder() const { return folder_; }
  const fs::path& memory() const { return memory_; }
  // Null once the shared memory is gone.
  spool::Control* control() const { return reinterpret_cast<spool::Control*>(control_.get()); }
  // For the recorder's own stream, with room set aside in case the disk fills up.
  Descriptor take_own_file() { return std::move(own_file_); }

  void name_job(std::string_view job) const;
  void mark_ended() const;

  // Moves the contents of the rings to their files. Says whether all of it could be written.
  bool drain();
  // Drains and removes the rings of processes that have ended, and gives their pids.
  std::set<std::int64_t> release_finished_rings();
  // Whether the folder has been removed or emptied, as by a program that clears its output folder.
  bool is_gone() const;
  // Goes on in the temporary folder, with all that the removed files held. Making the old folder
  // again could fail the program's own rmdir or mkdir. Says whether it could.
  bool move_away(OwnStream& own);
  // The processes that still have rings.
  std::set<std::int64_t> writers();
  bool is_in_use();
  void count_new_records(spool::Tally& tally) const;

  // Writes to `own` the warnings and the clock reading that only the shared memory has.
  void write_last_words(OwnStream& own) const;
  void remove_shared_memory();
  void remove();

  // All streams, with what is still in the rings. It changes nothing, so it works on a full disk,
  // and while the program runs.
  std::vector<spool::StreamBytes> contents();

 private:
  Spool() = default;
  void find_new_rings();
  fs::path stream_file(std::uint32_t number) const;
  fs::path own_stream_file() const;
  bool save(std::uint32_t number, const RingReader& ring);
  void publish_folder();

  fs::path folder_;
  std::vector<fs::path> left_folders_;  // The program may have emptied them and no more.
  fs::path memory_;
  Descriptor lock_;
  Descriptor own_file_;
  // Streams stay open, so that they outlive their names. There is a limit to how many.
  std::map<std::uint32_t, Descriptor> open_streams_;
  std::shared_ptr<char> control_;
  std::map<std::uint32_t, RingReader> rings_;
  std::uint32_t announced_ = 0;
  std::set<std::uint32_t> not_yet_seen_;
  std::string buffer_;
};

// Shared memory outlives a recorder that is killed. This moves what such recorders left there to
// their spools, and frees it.
void free_abandoned_memory();

}  // namespace warpsight::collector
