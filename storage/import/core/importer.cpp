#include "storage/import/core/importer.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <iterator>

#include "base/parallel.h"
#include "base/text.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

// Runs `read`, and puts `name` in front of the cause of a failure, unless an inner call has.
template <class Read>
auto naming_errors(const std::string& name, const Read& read) {
  const auto named = [&name](std::string_view cause) {
    const bool has_name = cause.starts_with(name + ": ") || cause.starts_with(name + "/");
    return has_name ? std::string(cause) : name + ": " + std::string(cause);
  };
  try {
    return read();
  } catch (const NotAProfile& error) {
    throw NotAProfile(named(error.what()));
  } catch (const Error& error) {
    throw Error(named(error.what()));
  } catch (const fs::filesystem_error& error) {
    throw Error(named(error.code().message()));
  } catch (const NotEnoughMemory& error) {
    throw Error(named(std::string(error.what()) + "; " + kHowToOpenAPart));
  } catch (const std::bad_alloc&) {
    throw Error(named(std::string("there is not enough memory to load it; ") + kHowToOpenAPart));
  }
}

// A large file should have the progress bar, and the forecast of memory, to itself.
bool is_small(const fs::path& file) {
  std::error_code unknown;
  return fs::file_size(file, unknown) <= std::uintmax_t{256} << 20;
}

}  // namespace

Importer::Importer(Progress& progress, std::vector<Format> formats, const WindowFinder* finder)
    : progress_(progress), formats_(std::move(formats)), finder_(finder) {}

std::vector<Run> Importer::read_path(const fs::path& path) {
  const std::string name = valid_utf8(path.string());
  std::error_code unknown;
  if (fs::is_directory(path, unknown))
    return naming_errors(name, [&] { return read_folder(path); });
  const bool is_file = fs::is_regular_file(path, unknown);
  const auto read_through = [&](WindowFilter* filter) {
    auto source = naming_errors(name, [&] { return file_source(path); });
    return read(name, std::move(source), is_file ? path : fs::path(), filter);
  };
  // A pipe cannot be read twice.
  if (finder_ == nullptr || !is_file) return read_through(nullptr);
  WindowFilter filter(*finder_);
  std::vector<Run> outline = read_through(&filter);
  if (filter.extent().empty()) return outline;  // Nothing was left out.
  return read_through(filter.aim(outline[0]) ? &filter : nullptr);
}

std::vector<Run> Importer::read(const std::string& name, std::unique_ptr<ByteSource> source,
                                const fs::path& on_disk, WindowFilter* filter) {
  return naming_errors(name, [&] {
    progress_.begin("Reading " + fs::path(name).filename().string());
    Input input(name, std::move(source), progress_, on_disk);
    input.use_filter(filter);
    input.use_viewer(viewer_);
    std::vector<Run> runs = read_input(input);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Run& run = runs[i];
      if (run.source.empty()) run.source = name;
      if (!run.label.empty()) continue;
      run.label = label_from_name(name);
      if (runs.size() > 1) run.label += " #" + std::to_string(i);
    }
    return runs;
  });
}

std::vector<Run> Importer::read_input(Input& input) {
  if (input.head().size() < Input::kHeadSize && trim(input.head()).empty()) {
    throw NotAProfile(input.cut_off() ? "it is cut off before any data" : "it is empty");
  }
  for (const Format& format : formats_) {
    if (format.recognises(input.head())) return format.read(input, *this);
  }
  throw NotAProfile("it is not a profile in any format that Warpsight reads");
}

std::vector<Run> Importer::read_folder(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (const auto left = left_out_.find(entry->path()); left != left_out_.end()) {
      pass_over(valid_utf8(left->first.string() + ": " + left->second));
    } else if (std::error_code unknown; entry->is_regular_file(unknown)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files, {}, natural_key);
  std::vector<Run> runs = read_files(files);
  drop_repeats(runs);
  if (runs.empty())
    throw NotAProfile(files.empty() ? "the folder is empty" : "no file in the folder is a profile");
  return runs;
}

void Importer::join_parts(std::vector<Run>& runs) const {
  for (const Format& format : formats_) {
    if (format.join_parts != nullptr) format.join_parts(runs, progress_);
  }
}

void Importer::drop_repeats(std::vector<Run>& runs) const {
  join_parts(runs);
  for (const Format& format : formats_) {
    if (format.drop_repeats != nullptr) format.drop_repeats(runs);
  }
}

// The start and the end of reading a file use one core, so small files are read two at a time.
// The result, an error included, is that of reading them in turn.
std::vector<Run> Importer::read_files(const std::vector<fs::path>& files) {
  struct Outcome {
    std::vector<Run> runs;
    std::vector<std::string> passed_over;
    std::exception_ptr failure;
  };
  std::vector<Outcome> outcomes(files.size());
  std::atomic<std::size_t> next = 0;
  parallel_for(std::ranges::all_of(files, is_small) ? 2 : 1, [&](std::size_t /*reader*/) {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      Importer own = *this;
      own.passed_over_.clear();
      own.file_count_ *= files.size();
      try {
        outcomes[i].runs = own.read_path(files[i]);
      } catch (const NotAProfile& error) {
        own.pass_over(error.what());
      } catch (...) {
        outcomes[i].failure = std::current_exception();
        next = files.size();
      }
      outcomes[i].passed_over = std::move(own.passed_over_);
    }
  });
  std::vector<Run> runs;
  for (Outcome& outcome : outcomes) {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    std::ranges::move(outcome.runs, std::back_inserter(runs));
    std::ranges::move(outcome.passed_over, std::back_inserter(passed_over_));
  }
  return runs;
}

std::string natural_key(const fs::path& path) {
  const std::string name = path.generic_string();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0 && digits < 20) key.append(20 - digits, '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

std::string label_from_name(std::string_view name) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".gz",       ".zst",     ".json",   ".pftrace", ".trace",      ".pt",     ".sqlite",
       ".nsys-rep", ".ncu-rep", ".txt",    ".log",     ".csv",        ".md",     ".ipynb",
       ".db",       ".pb",      ".xplane", ".hatchet", ".speedscope", ".pickle", ".pkl"});
  name = name.substr(name.find_last_of('/') + 1);
  for (const std::string_view ending : kEndings) {
    if (name.size() > ending.size() && to_lower(name).ends_with(ending))
      name.remove_suffix(ending.size());
  }
  return std::string(name);
}

}  // namespace warpsight
