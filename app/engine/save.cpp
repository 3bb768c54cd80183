#include "app/engine/save.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <vector>

#include <isa-l/igzip_lib.h>

#include "app/engine/digest/digest_file.h"
#include "app/engine/output_kind.h"
#include "app/engine/stored_results.h"
#include "base/replace_file.h"
#include "storage/document/document.h"
#include "storage/document/old_document.h"
#include "storage/export/chrome_json.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

class GzipWriter {
 public:
  explicit GzipWriter(std::ostream& out) : out_(out) {
    isal_deflate_init(stream_.get());
    stream_->gzip_flag = IGZIP_GZIP;
    stream_->level = 2;
    stream_->level_buf = workspace_.data();
    stream_->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
  }

  void write(std::string_view bytes, bool is_last) {
    stream_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    stream_->avail_in = static_cast<std::uint32_t>(bytes.size());
    stream_->end_of_stream = is_last ? 1 : 0;
    while (stream_->avail_in > 0 || (is_last && stream_->internal_state.state != ZSTATE_END)) {
      stream_->next_out = reinterpret_cast<std::uint8_t*>(buffer_.data());
      stream_->avail_out = static_cast<std::uint32_t>(buffer_.size());
      if (isal_deflate(stream_.get()) != COMP_OK) throw Error("compression failed");
      out_.write(buffer_.data(), std::ssize(buffer_) - stream_->avail_out);
    }
  }

 private:
  std::ostream& out_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<std::uint8_t> workspace_ = std::vector<std::uint8_t>(ISAL_DEF_LVL2_DEFAULT);
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

void refuse_standard_output(const fs::path& path) {
  if (path == "-") throw Error("-: a database cannot go to standard output; name a file");
}

}  // namespace

void refuse_overwriting(const fs::path& input, const fs::path& output) {
  std::error_code missing;
  if (fs::equivalent(input, output, missing))
    throw Error(output.string() +
                ": it is an input, and inputs are never changed; choose another name");
}

void check_can_save(const fs::path& path) {
  refuse_standard_output(path);
  check_can_replace(path, [&] { db::OldDocument(behind_links(path)).check(); });
}

void check_can_export(const fs::path& path) {
  refuse_replacing_another_kind(path, kExportedTrace);
  check_can_replace(path);
}

void replace_document(const fs::path& path, const Progress& progress,
                      const std::function<void(const fs::path&)>& write) {
  refuse_standard_output(path);
  std::optional<db::OldDocument> old;  // Its lock lasts through the rename.
  replace_file(path, [&](const fs::path& draft) {
    write(draft);
    progress.check();
    old.emplace(behind_links(path)).hand_over(draft, progress);
  });
}

void refuse_overwriting(std::span<const RunPtr> runs, const fs::path& output) {
  for (const RunPtr& run : runs) refuse_overwriting(run->source, output);
}

void save_runs(std::span<const RunPtr> runs, const fs::path& path, Progress& progress,
               std::span<const std::vector<Mark>> marks) {
  refuse_overwriting(runs, path);
  progress.begin("Saving " + path.filename().string());
  replace_document(path, progress, [&](const fs::path& draft) {
    std::vector<RunPtr> packed;
    std::ranges::transform(runs, std::back_inserter(packed), with_digest_packed);
    db::write_document(packed, draft, progress);
    if (!marks.empty()) db::replace_marks(draft, marks);
    store_results(runs, draft, progress);
  });
}

void export_trace(const Run& run, const fs::path& path, Progress& progress) {
  if (!run.timeline)
    throw Error(run.source +
                ": it holds a table and no timeline, so there is no trace to export; use "
                "'warpsight table --format csv'");
  refuse_overwriting(run.source, path);
  refuse_replacing_another_kind(path, kExportedTrace);
  progress.begin("Writing " + path.filename().string());
  replace_file(path, [&](const fs::path& draft) {
    std::ofstream file(draft, std::ios::binary);
    const auto check = [&file] {
      if (!file) throw Error(std::generic_category().message(errno));
    };
    std::optional<GzipWriter> gzip;
    if (path.extension() == ".gz") gzip.emplace(file);
    write_chrome_json(
        run,
        [&](std::string_view piece) {
          gzip ? gzip->write(piece, false) : void(file << piece);
          check();
        },
        progress);
    if (gzip) gzip->write({}, true);
    file.close();
    check();
    progress.check();
  });
}

}  // namespace warpsight
