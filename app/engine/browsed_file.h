#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/document/outline.h"
#include "storage/model/sketch.h"

namespace warpsight {

// A .warpsight file whose timelines are drawn from where they lie, with no need to load them.
class BrowsedFile {
 public:
  struct Entry {
    std::size_t index = 0;  // Among all the file's runs.
    RunPtr about;           // Its label and diagnostics, and nothing else.
    Nanos wall = 0;
    std::int64_t events = 0;
  };

  // Null for any other input, and for any trouble with the file: loading it then says what is
  // wrong.
  static std::shared_ptr<BrowsedFile> open(const std::string& input, Progress& progress);

  // The runs that have events. There is at least one.
  const std::vector<Entry>& runs() const { return runs_; }
  std::int64_t events() const;
  // Any thread may ask. Throws Error if the file is damaged, or is no longer what was opened.
  Sketch sketch(const Entry& run, Interval view, const Progress& progress,
                std::size_t most_events = 60'000);
  // Of all the first run, in a tenth of the time: nearly each event costs the reading of a page.
  Sketch rough_sketch(const Progress& progress) {
    return sketch(runs_[0], {0, runs_[0].wall + 1}, progress, 6000);
  }
  // Throws Error if the file has been changed, replaced or removed.
  void require_unchanged() const;

 private:
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  BrowsedFile(std::string input, Progress& progress);
  Stamp stamp() const;

  std::string input_;
  Stamp stamp_;
  db::Outline outline_;
  std::vector<Entry> runs_;
  std::mutex mutex_;
};

}  // namespace warpsight
