#include "storage/import/text/scan/drafts.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace warpsight::text {
namespace {

bool has_content(const Draft& draft) {
  const Run& run = draft.run;
  return !run.summary.rows.empty() || !run.measurements.empty() || !run.metrics.empty() ||
         (draft.timeline && draft.timeline->builder().unfinished().size() > 0);
}

[[noreturn]] void refuse(const Diagnostics& diagnostics) {
  const Diagnostic& first =
      *std::ranges::find(diagnostics.all(), DiagnosticCode::Dropped, &Diagnostic::code);
  throw Error("no row of its tables can be read. " + first.message + " (" + first.places.at(0) +
              ")");
}

// A run that gets no label here is named after its file.
void choose_labels(std::deque<Draft>& drafts) {
  // A lone run is compared with other files, which likely have the same heading.
  if (drafts.size() == 1) {
    if (drafts[0].heading.is_marked) drafts[0].set_metadata("heading", drafts[0].heading.text);
    return;
  }
  std::map<std::string, int> uses;
  for (const Draft& draft : drafts) {
    ++uses[draft.heading.text];
    ++uses[draft.own_name];
  }
  const auto tells_apart = [&](const std::string& text) {
    return !text.empty() && uses[text] == 1;
  };
  std::map<std::string, int> labels;
  for (Draft& draft : drafts) {
    std::string& label = draft.run.label;
    const bool has_rank = draft.run.rank.has_value();
    if (!draft.heading.is_marked && tells_apart(draft.own_name)) {
      label = draft.own_name;
    } else if (draft.heading.is_marked || (!has_rank && tells_apart(draft.heading.text))) {
      label = draft.heading.text;
    }
    if (has_rank) label += (label.empty() ? "rank " : ", rank ") + std::to_string(*draft.run.rank);
    if (const int use = ++labels[label]; use > 1 && !label.empty()) {
      label += " (" + std::to_string(use) + ")";
    }
  }
}

Run finished(Draft& draft, Progress& progress) {
  if (!draft.timeline || draft.timeline->builder().unfinished().size() == 0)
    return std::move(draft.run);
  draft.timeline->run() = std::move(draft.run);
  return std::move(*draft.timeline).finish(progress);
}

}  // namespace

void Draft::set_metadata(std::string_view key, std::string_view value) {
  std::erase_if(run.metadata, [&](const JsonMember& member) { return member.key == key; });
  run.metadata.push_back({std::string(key), json_quote(value)});
}

Draft& Drafts::add(std::string_view format, const Wrapper& wrapper, Heading heading) {
  Draft& draft = drafts_.emplace_back();
  draft.run.format = format;
  draft.run.rank = wrapper.rank();
  draft.heading = std::move(heading);
  return draft;
}

void Drafts::note_unread(Place place, std::string_view what) {
  if (unread_.empty()) unread_ = place.describe() + " starts " + std::string(what);
}

std::vector<Run> Drafts::finish(Progress& progress) {
  // A table of which no row could be read stays as an empty run, which carries the reasons.
  std::erase_if(drafts_, [](const Draft& draft) {
    return !has_content(draft) && draft.run.diagnostics.count(DiagnosticCode::Dropped) == 0;
  });
  if (!drafts_.empty() && std::ranges::none_of(drafts_, has_content)) {
    refuse(drafts_.front().run.diagnostics);
  }
  choose_labels(drafts_);
  std::vector<Run> runs;
  runs.reserve(drafts_.size());
  for (Draft& draft : drafts_) runs.push_back(finished(draft, progress));
  return runs;
}

}  // namespace warpsight::text
