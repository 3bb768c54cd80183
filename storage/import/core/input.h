#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/progress.h"
#include "base/temporary_folder.h"
#include "storage/import/core/byte_source.h"
#include "storage/model/sketch.h"

namespace warpsight {

class WindowFilter;

// One thing to import, with compression, UTF-16 and a byte order mark already taken off.
// Reading it reports progress and throws Cancelled.
class Input {
 public:
  static constexpr std::size_t kHeadSize = std::size_t{1} << 16;

  // `path` is where the same bytes lie on disk, if they do.
  Input(std::string name, std::unique_ptr<ByteSource> source, Progress& progress,
        std::filesystem::path path = {});

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  const std::string& name() const { return name_; }
  // The first kHeadSize bytes, to tell the format by.
  std::string_view head() const { return head_; }

  // Fills all of `buffer` unless the input ends.
  std::size_t read(std::span<char> buffer);
  // From 0 to 1, or negative if the size is not known.
  double fraction_read() const { return source_->fraction_read(); }
  // After the end: whether a compressed stream stopped short.
  bool cut_off() const { return source_->cut_off(); }

  // Set when only a part of the run is wanted. A reader that gives one run may hand it to its
  // builder.
  WindowFilter* filter() const { return filter_; }
  void use_filter(WindowFilter* filter) { filter_ = filter; }

  // Set when someone watches the reading. A reader may show sketches of what it has so far.
  const SketchViewer& viewer() const { return viewer_; }
  void use_viewer(SketchViewer viewer) { viewer_ = std::move(viewer); }

  // The input as a file, for readers that need to seek, in place of read(). What is not a plain
  // file already is copied to a temporary one that lasts as long as this object.
  const std::filesystem::path& as_file();

 private:
  void read_head();

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  Progress& progress_;
  std::filesystem::path path_;
  std::string head_;
  std::size_t head_used_ = 0;
  std::optional<TemporaryFolder> temporary_;
  WindowFilter* filter_ = nullptr;
  SketchViewer viewer_;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
};

}  // namespace warpsight
