#include "app/engine/server/answers.h"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>
#include <sys/stat.h>
#include <zstd.h>

#include "app/engine/digest/digest_file.h"
#include "app/engine/digests.h"
#include "app/engine/job_files.h"
#include "app/engine/record_fields.h"
#include "app/engine/remote/questions.h"
#include "base/temporary_folder.h"
#include "storage/document/document.h"
#include "storage/import/core/importer.h"

namespace warpsight::remote {
namespace {

namespace fs = std::filesystem;
using fields_of::Json;
using fields_of::Writer;

// Being absolute, it is never taken for an option, standard input or a further host.
fs::path path_here(const std::string& path) {
  return fs::absolute(path.empty() ? "." : with_home(path));
}

// The time of the last change of status cannot be set back, as `cp -p` sets that of the contents.
std::string state_of(const fs::path& file) {
  struct stat status {};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{}\n", file.string(), status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

// Readers also look at the files of a job, of a database and of a report, which share a stem.
std::string stamp_of_input(const fs::path& path, const Progress& progress) {
  std::vector<std::string> states = {state_of("/proc/self/exe"), state_of(path)};
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) {
    for (fs::recursive_directory_iterator each(path, unreadable), end; each != end;
         each.increment(unreadable)) {
      progress.check();
      states.push_back(state_of(each->path()));
    }
  } else {
    const std::string name = path.filename();
    for (fs::directory_iterator each(path.parent_path(), unreadable), end; each != end;
         each.increment(unreadable)) {
      if (each->path().filename().string().starts_with(name.substr(0, name.find('.'))))
        states.push_back(state_of(each->path()));
    }
  }
  std::ranges::sort(states);
  std::string all;
  for (const std::string& state : states) all += state;
  return hash_of(all);
}

// A run that lacks the part is sent as it is, since the asker may choose another.
RunPtr part_to_send(const RunPtr& run, const Scope& scope) {
  try {
    return std::make_shared<const Run>(marked_part(*run, scope));
  } catch (const Error&) {
    return run;
  }
}

void send_packed(const fs::path& path, Asker& asker) {
  constexpr std::size_t kPieceSize = std::size_t{1} << 18;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packer(ZSTD_createCCtx(),
                                                                    ZSTD_freeCCtx);
  if (!packer) throw std::bad_alloc();
  const auto size = static_cast<double>(fs::file_size(path));
  // A high level is slow, and takes under a second only on a small file.
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_compressionLevel, size < 4e6 ? 16 : 6);
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_checksumFlag, 1);
  asker.progress.begin("Sending");
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(kPieceSize);
  for (std::size_t done = 0; file;) {
    file.read(piece.data(), std::ssize(piece));
    ZSTD_inBuffer in{piece.data(), static_cast<std::size_t>(file.gcount()), 0};
    for (std::size_t left = 1; in.pos < in.size || (!file && left > 0);) {
      std::vector<std::uint8_t> packed(kPieceSize);
      ZSTD_outBuffer out{packed.data(), packed.size(), 0};
      left = ZSTD_compressStream2(packer.get(), &out, &in, file ? ZSTD_e_continue : ZSTD_e_end);
      if (ZSTD_isError(left) != 0) throw Error(ZSTD_getErrorName(left));
      packed.resize(out.pos);
      if (!packed.empty() && !asker.link.send({{"data", Json::binary(std::move(packed))}}))
        throw Cancelled();
    }
    done += in.size;
    asker.progress.advance(static_cast<double>(done) / size);
  }
}

}  // namespace

Json answer_runs(const RunsQuestion& question, Asker& asker) {
  const fs::path path = path_here(question.path);
  RunsAnswer answer{stamp_of_input(path, asker.progress), path};
  if (answer.stamp == question.known_stamp) return Writer::written(answer);
  const TemporaryFolder folder;
  const fs::path document = folder.path() / "runs";
  {
    Profile profile = question.wants_digests ? digest_input(path, question.scope, asker.progress)
                                             : open_inputs({path}, asker.progress, question.scope);
    if (!question.wants_digests && !question.scope.is_whole_run()) {
      for (RunPtr& run : profile.runs) run = part_to_send(run, question.scope);
    }
    answer.passed_over = profile.passed_over;
    for (RunPtr& run : profile.runs) run = with_digest_packed(run);
    asker.progress.begin("Packing");
    std::ofstream(document).close();
    db::write_document(profile.runs, document, asker.progress);
  }
  send_packed(document, asker);
  return Writer::written(answer);
}

Json answer_list(const std::string& path) {
  constexpr std::size_t kMostEntries = 20'000;
  fs::path folder = fs::weakly_canonical(path_here(path));
  std::error_code error;
  if (fs::is_regular_file(folder, error)) folder = folder.parent_path();
  Listing listing{folder};
  fs::directory_iterator each(folder, error);
  if (error) throw Error(folder.string() + ": " + error.message());
  for (; each != fs::directory_iterator() && listing.entries.size() < kMostEntries;
       each.increment(error)) {
    const std::string name = each->path().filename();
    if (name.starts_with('.')) continue;
    if (each->is_directory(error)) listing.entries.push_back({name});
    if (each->is_regular_file(error))
      listing.entries.push_back({name, static_cast<std::int64_t>(each->file_size(error))});
  }
  std::ranges::sort(listing.entries, {}, [](const Listing::Entry& entry) {
    return std::pair(entry.bytes.has_value(), natural_key(entry.name));
  });
  return Writer::written(listing);
}

Json answer_record(const Json& question, Asker& asker) {
  const auto tell = [&asker](const char* key, Json value) {
    asker.link.send({{key, std::move(value)}});
  };
  const RecordWatcher watcher{
      .on_output = [&](std::string_view bytes) { tell("output", bytes); },
      .on_counts =
          [&](const spool::LiveCounts& counts) { tell("counts", Writer::written(counts)); },
      .on_steps = [&](const RecordOutcome& steps) { tell("steps", Writer::written(steps)); },
      .on_saving = [&] { tell("saving", true); },
      .wants_stop = [&] { return asker.stop.load(); }};
  const RecordRequest request = request_for(fields_of::read_as<RecordOrder>(question));
  tell("file", request.output.string());
  return Writer::written(record_and_save(request, watcher, asker.progress));
}

}  // namespace warpsight::remote
