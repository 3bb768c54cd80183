#include "app/engine/remote/fetch.h"

#include <algorithm>
#include <fstream>
#include <random>

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "app/engine/remote/connection.h"
#include "app/engine/remote/questions.h"
#include "base/environment.h"
#include "base/replace_file.h"

namespace warpsight::remote {
namespace {

namespace fs = std::filesystem;
using fields_of::Json;

// An answer is two files: KEY.answer, and the KEY.STAMP.runs that it leads to.
fs::path cache_folder() {
  const fs::path chosen = environment("XDG_CACHE_HOME");
  const fs::path home = environment("HOME");
  if (!chosen.is_absolute() && !home.is_absolute())
    throw Error("neither HOME nor XDG_CACHE_HOME names a folder for the cache");
  fs::path folder = (chosen.is_absolute() ? chosen : home / ".cache") / "warpsight" / "remote";
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) throw Error(folder.string() + ": " + error.message());
  return folder;
}

// Removes the files that were used longest ago, but never `kept`.
void trim_cache(const fs::path& kept) {
  constexpr std::uintmax_t kMostBytes = std::uintmax_t{4} << 30;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code gone;
  for (fs::directory_iterator each(kept.parent_path(), gone), end; each != end;
       each.increment(gone))
    files.emplace_back(each->last_write_time(gone), each->path());
  std::ranges::sort(files, std::greater());
  std::uintmax_t bytes = 0;
  for (const auto& [time, file] : files) {
    const std::uintmax_t size = fs::file_size(file, gone);
    bytes += gone ? 0 : size;
    if (bytes > kMostBytes && file != kept) fs::remove(file, gone);
  }
}

RunsAnswer cached_answer(const fs::path& file) {
  try {
    return fields_of::read_as<RunsAnswer>(Json::from_msgpack(std::ifstream(file), true, false));
  } catch (const Error&) {
    return {};
  }
}

void close_or_throw(std::ofstream& file) {
  file.close();
  if (!file) throw Error(last_error());
}

// A file that is removed, unless it was renamed.
struct Draft {
  explicit Draft(fs::path name) : path(std::move(name)), file(path, std::ios::binary) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code renamed;
    fs::remove(path, renamed);
  }

  fs::path path;
  std::ofstream file;
};

}  // namespace

std::string hash_of(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

Fetched fetch(const Place& place, const Scope& scope, bool wants_digests, Progress& progress) {
  if (place.path.empty())
    throw Error(place.name() + " names no file; put its path after the colon");
  RunsQuestion question{place.path, scope, wants_digests};
  std::string asked = place.host + '\n';
  Json::to_msgpack(fields_of::Writer::written(question), asked);
  const std::string key = cache_folder() / hash_of(asked);
  const auto runs_file = [&key](const RunsAnswer& answer) {
    return key + "." + hash_of(answer.stamp) + ".runs";
  };
  std::error_code missing;
  RunsAnswer known = cached_answer(key + ".answer");
  if (fs::exists(runs_file(known), missing)) question.known_stamp = known.stamp;

  Draft draft(fmt::format("{}.{:08x}.draft", key, std::random_device()()));
  const auto store = [&draft](const Json& message) {
    if (!message.contains("data")) return;
    const Json::binary_t& data = message.at("data").get_binary();
    if (!draft.file.write(reinterpret_cast<const char*>(data.data()), std::ssize(data)))
      throw Error("cannot write " + draft.path.string() + " here: " + last_error());
  };
  const Json last =
      Connection(place.host, progress).ask({{"runs", fields_of::Writer::written(question)}}, store);
  auto answer = fields_of::read_as<RunsAnswer>(last.at("done"));
  const bool was_cached = answer.stamp == question.known_stamp;
  if (was_cached) {
    answer = std::move(known);
    fs::last_write_time(runs_file(answer), fs::file_time_type::clock::now(), missing);
  } else {
    close_or_throw(draft.file);
    fs::remove(runs_file(known), missing);
    fs::rename(draft.path, runs_file(answer));
    replace_file(key + ".answer", [&answer](const fs::path& path) {
      std::ofstream file(path, std::ios::binary);
      Json::to_msgpack(fields_of::Writer::written(answer), file);
      close_or_throw(file);
    });
    trim_cache(runs_file(answer));
  }
  return {runs_file(answer), answer.path, answer.passed_over, was_cached};
}

Listing list_folder(const Place& place, Progress& progress) {
  return fields_of::read_as<Listing>(
      Connection(place.host, progress).ask({{"list", place.path}}).at("done"));
}

}  // namespace warpsight::remote
