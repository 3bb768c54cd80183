#include "app/engine/saved_file.h"

#include <set>

#include "analysis/graphs/join.h"
#include "analysis/run/digest.h"
#include "app/engine/job_files.h"
#include "base/text.h"
#include "storage/document/document.h"
#include "storage/model/replay.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

std::vector<std::string> texts_with_commands(const Run& run) {
  std::vector<std::string> texts = {run.label, run.source};
  for (const JsonMember& member : run.metadata) texts.push_back(member.json);
  if (!run.timeline) return texts;
  for (const Process& process : run.timeline->processes)
    texts.insert(texts.end(), {process.name, process.labels});
  for (const Thread& thread : run.timeline->threads) texts.push_back(thread.name);
  return texts;
}

bool has_secrets(Run& run) {
  const std::vector<std::string> before = texts_with_commands(run);
  mask_secrets(run);
  return texts_with_commands(run) != before;
}

}  // namespace

bool stands_alone(const std::filesystem::path& file) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(file, unknown) || !db::is_document_file(file) ||
      contains(file.stem().string(), ".part"))
    return false;
  const JobFiles job = job_named(file);
  return job.members.size() == 1 && job.strangers.empty();
}

bool opens_as_stored(const Run& run, std::size_t runs_in_file) {
  if (run.format == kDigestFormat || find_member(run.metadata, kCapturedCallsKey)) return false;
  return !replays_graphs(run) || (runs_in_file == 1 && !replay_note(run).empty());
}

std::optional<db::Outline> outline_of(const std::vector<std::string>& inputs, const Scope& scope,
                                      bool with_samples, Progress& progress) {
  if (inputs.size() != 1 || inputs[0] == "-" || !scope.is_whole_run() || !scope.captured.empty())
    return std::nullopt;
  try {
    if (!stands_alone(inputs[0])) return std::nullopt;
    db::Outline outline = db::read_outline(inputs[0], progress, with_samples);
    std::set<std::string> labels;
    for (Run& run : outline.runs) {
      if (!opens_as_stored(run, outline.runs.size()) || has_secrets(run) ||
          !labels.insert(run.label).second)
        return std::nullopt;
    }
    return outline;
  } catch (const Error&) {
    return std::nullopt;
  } catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
  }
}

}  // namespace warpsight
