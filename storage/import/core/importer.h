#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/build/window_filter.h"
#include "storage/import/core/input.h"
#include "storage/model/run.h"

namespace warpsight {

class Importer;

// A format is told by content, since the names of files lie.
struct Format {
  bool (*recognises)(std::string_view head);
  // Gives at least one run, or throws Error with the cause.
  std::vector<Run> (*read)(Input& input, Importer& importer);
  // Optional: this format's part of Importer::drop_repeats().
  void (*drop_repeats)(std::vector<Run>& runs) = nullptr;
  // Optional: this format's part of Importer::join_parts().
  void (*join_parts)(std::vector<Run>& runs, Progress& progress) = nullptr;
};

// Thrown for an input that holds no profile at all, as against a damaged one. In a folder or an
// archive such files are passed over.
class NotAProfile : public Error {
 public:
  using Error::Error;
};

// Reads any input into runs. Errors that leave it begin with the input's name.
class Importer {
 public:
  // `formats` are tried in order. With a finder, runs may come with only a part of their events.
  Importer(Progress& progress, std::vector<Format> formats, const WindowFinder* finder = nullptr);

  // A file, or a folder of them.
  std::vector<Run> read_path(const std::filesystem::path& path);
  std::vector<Run> read(const std::string& name, std::unique_ptr<ByteSource> source,
                        const std::filesystem::path& on_disk = {}, WindowFilter* filter = nullptr);

  // Makes one run of the files that a profiler wrote it to.
  void join_parts(std::vector<Run>& runs) const;
  // Of the runs of one folder or archive, joins the parts, and removes those that another of its
  // files repeats.
  void drop_repeats(std::vector<Run>& runs) const;

  Progress& progress() { return progress_; }
  const WindowFinder* finder() const { return finder_; }
  void use_viewer(SketchViewer viewer) { viewer_ = std::move(viewer); }

  // How many files are read together, as far as is known. A folder multiplies it while it is read.
  void expect_files(std::size_t count) { file_count_ = count; }
  std::size_t file_count() const { return file_count_; }

  // Files to pass over unread when their folder is read, each with the cause.
  void leave_out(std::map<std::filesystem::path, std::string> files) {
    left_out_ = std::move(files);
  }

  // Records a file of a folder or an archive that gave no run, as "NAME: CAUSE", to tell the user.
  void pass_over(std::string message) { passed_over_.push_back(std::move(message)); }
  const std::vector<std::string>& passed_over() const { return passed_over_; }

 private:
  std::vector<Run> read_folder(const std::filesystem::path& folder);
  std::vector<Run> read_files(const std::vector<std::filesystem::path>& files);
  std::vector<Run> read_input(Input& input);

  Progress& progress_;
  std::vector<Format> formats_;
  const WindowFinder* finder_;
  SketchViewer viewer_;
  std::size_t file_count_ = 1;
  std::vector<std::string> passed_over_;
  std::map<std::filesystem::path, std::string> left_out_;
};

// A key that orders names as people do, so that rank2 comes before rank10.
std::string natural_key(const std::filesystem::path& path);

// A file's name without its folders and its known endings: "a/before.pt.trace.json.gz" → "before".
std::string label_from_name(std::string_view name);

}  // namespace warpsight
