#include "app/engine/job_files.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "storage/document/file_facts.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEnding = ".warpsight";

// Takes ".WORD12" off the end of `stem`, and gives the number.
std::optional<std::int64_t> take_numbered(std::string& stem, std::string_view word) {
  const std::size_t at = stem.rfind(word);
  if (at == std::string::npos || at == 0) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(stem.substr(at + word.size()));
  if (number) stem.resize(at);
  return number;
}

struct ParsedName {
  fs::path given;
  NameTags tags;
};

ParsedName parse_name(const fs::path& file) {
  std::string stem = file.filename().string();
  const std::string ending(stem.ends_with(kEnding) ? kEnding : "");
  stem.resize(stem.size() - ending.size());
  NameTags tags;
  tags.part = take_numbered(stem, ".part").value_or(1);
  tags.has_failed = stem.ends_with(".failed");
  if (tags.has_failed) stem.resize(stem.rfind('.'));
  tags.rank = take_numbered(stem, ".rank");
  return {file.parent_path() / (stem + ending), tags};
}

// All that is in the folder of `path`, with the folder spelt as it is there.
std::vector<fs::path> entries_beside(const fs::path& path) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".", unreadable);
       entry != fs::directory_iterator(); entry.increment(unreadable))
    entries.push_back(path.parent_path() / entry->path().filename());
  return entries;
}

struct Stamped {
  fs::path file;
  JobStamp stamp;
};

std::vector<Stamped> with_stamps(const std::vector<fs::path>& files) {
  std::vector<Stamped> stamped;
  for (const fs::path& file : files) {
    if (const std::optional<JobStamp> stamp = stamp_of(file)) stamped.push_back({file, *stamp});
  }
  return stamped;
}

// A job that failed does not take the place of one that did not.
const Stamped& latest_of(const std::vector<Stamped>& files) {
  return *std::ranges::max_element(files, {}, [](const Stamped& each) {
    return std::pair(!parse_name(each.file).tags.has_failed, each.stamp.start);
  });
}

JobFiles job_of(const Stamped& known, const std::vector<Stamped>& files) {
  JobFiles job;
  for (const Stamped& each : files) {
    if (each.file == known.file || each.stamp.is_of_same_job(known.stamp)) {
      job.members.push_back(each.file);
    } else {
      job.strangers[each.file] = std::string("it is of ") +
                                 (each.stamp.start < known.stamp.start ? "an earlier" : "a later") +
                                 " job than " + known.file.filename().string();
    }
  }
  return job;
}

}  // namespace

fs::path tagged_name(const fs::path& given, const NameTags& tags) {
  std::string name = given.filename().string();
  name.insert(name.size() - (name.ends_with(kEnding) ? kEnding.size() : 0),
              (tags.rank ? ".rank" + std::to_string(*tags.rank) : "") +
                  (tags.has_failed ? ".failed" : "") +
                  (tags.part > 1 ? ".part" + std::to_string(tags.part) : ""));
  return given.parent_path() / name;
}

fs::path given_name(const fs::path& file) {
  return parse_name(file).given;
}

std::vector<fs::path> files_named(const fs::path& given) {
  std::vector<fs::path> files;
  for (const fs::path& entry : entries_beside(given)) {
    const fs::path name = entry.filename();
    if (name == given.filename() || parse_name(name).given == given.filename())
      files.push_back(entry);
  }
  std::ranges::sort(files, {}, [](const fs::path& file) {
    const NameTags tags = parse_name(file).tags;
    return std::tuple(tags.rank, tags.has_failed, tags.part);
  });
  return files;
}

std::vector<fs::path> spools_of_other_ranks(const fs::path& spool) {
  const fs::path own = collector::output_for(spool).value_or(spool);
  std::vector<fs::path> spools;
  for (const fs::path& other : entries_beside(own)) {
    const std::optional<fs::path> output = collector::output_for(other);
    if (output && *output != own && parse_name(*output).given == parse_name(own).given)
      spools.push_back(other);
  }
  std::ranges::sort(spools);
  return spools;
}

collector::Facts JobStamp::facts() const {
  collector::Facts facts = {{std::string(collector::kJobFact), id},
                            {std::string(kRecorderStartKey), start}};
  if (task) facts.emplace_back(kTaskKey, *task);
  return facts;
}

bool JobStamp::is_of_same_job(const JobStamp& other) const {
  // A launcher's id can come again, so it counts only within what clocks and starts may differ by.
  const Nanos gap = std::max(start, other.start) - std::min(end, other.end);
  if (!task && !other.task) return id == other.id || gap <= 0;
  return id == other.id && gap <= kSlackBetweenRecorders;
}

std::optional<JobStamp> stamp_of(const fs::path& file) {
  const std::optional<db::FileFacts> facts = db::read_facts(file);
  if (!facts) return std::nullopt;
  const auto number = [&](std::string_view key) {
    return parse_integer(find_member(facts->metadata, key).value_or(""));
  };
  const auto in_range = [](Nanos time) { return std::clamp<Nanos>(time, 0, INT64_MAX / 2); };
  const std::optional<std::string> id = find_member(facts->metadata, collector::kJobFact);
  if (!id || !number(kRecorderStartKey)) return std::nullopt;
  const Nanos start = in_range(number(kRecorderStartKey).value_or(0));
  // A recorder that was killed left no end.
  return JobStamp{*id, number(kTaskKey), start,
                  in_range(number(kRecorderEndKey).value_or(start + in_range(facts->wall)))};
}

JobFiles job_named(const fs::path& name) {
  const ParsedName parsed = parse_name(name);
  std::error_code unknown;
  const bool exists = fs::exists(name, unknown);
  if (parsed.tags.rank || parsed.tags.part > 1 || (exists && !stamp_of(name))) return {{name}};
  const std::vector<Stamped> files = with_stamps(files_named(parsed.given));
  const auto itself = std::ranges::find(files, name.filename(),
                                        [](const Stamped& each) { return each.file.filename(); });
  if (itself == files.end() && (exists || files.empty() || parsed.tags.has_failed)) return {{name}};
  JobFiles job = job_of(itself != files.end() ? *itself : latest_of(files), files);
  // Nobody takes a failed recording for a part of a good one, or the reverse.
  std::erase_if(job.strangers, [&](const auto& entry) {
    return parse_name(entry.first).tags.has_failed != parsed.tags.has_failed;
  });
  return job;
}

std::vector<fs::path> documents_read_for(const fs::path& input) {
  std::error_code unreadable;
  if (!fs::is_directory(input, unreadable)) return job_named(input).members;
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(input, unreadable);
       entry != fs::recursive_directory_iterator(); entry.increment(unreadable)) {
    if (entry->path().extension() == kEnding) files.push_back(entry->path());
  }
  return files;
}

std::map<fs::path, std::string> strangers_in(const fs::path& folder) {
  std::set<fs::path> names;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, unreadable);
       entry != fs::recursive_directory_iterator(); entry.increment(unreadable)) {
    if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
    const fs::path given = parse_name(entry->path()).given;
    if (given != entry->path()) names.insert(given);
  }
  std::map<fs::path, std::string> strangers;
  for (const fs::path& name : names) {
    const std::vector<Stamped> files = with_stamps(files_named(name));
    if (!files.empty()) strangers.merge(job_of(latest_of(files), files).strangers);
  }
  return strangers;
}

}  // namespace warpsight
