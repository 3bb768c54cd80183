#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/temporary_folder.h"
#include "storage/document/document.h"
#include "storage/import/formats.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {

// "kernel gemm 30+20 < hipLaunchKernel" for each event, with times from the first.
inline std::vector<std::string> event_lines(const Run& run) {
  const Timeline& timeline = run.timeline.value();
  std::vector<std::string> lines;
  for (const EventId event : timeline.all_events()) {
    lines.push_back(fmt::format("{} {} {}+{}", kind_name(timeline.kind(event)),
                                timeline.name(event), timeline.start(event),
                                timeline.duration(event)));
    if (timeline.parent(event) != kNoEvent)
      lines.back().append(" < ").append(timeline.name(timeline.parent(event)));
  }
  return lines;
}

inline std::string args_json(const Run& run, std::string_view event) {
  return run.timeline->args.json(run.timeline->events.args[event_named(*run.timeline, event)]);
}

// "note: message (first place)", a line for each.
inline std::string diagnostics_text(const Run& run) {
  std::string text;
  for (const Diagnostic& each : run.diagnostics.all())
    text += fmt::format("{}: {} ({})\n", code_name(each.code), each.message,
                        each.places.empty() ? "" : each.places[0]);
  return text;
}

inline std::vector<Run> import_folder(
    const std::vector<std::pair<std::string, std::string>>& files) {
  const TemporaryFolder folder;
  for (const auto& [name, bytes] : files) write_file(folder.path() / name, bytes);
  Progress progress;
  return Importer(progress, built_in_formats()).read_path(folder.path());
}

// The run is the same once saved and reopened, and no cut or changed copy of its file does more
// than throw Error.
inline void expect_sturdy(const std::string& bytes) {
  const RunPtr run = std::make_shared<const Run>(import_one(bytes));
  const TemporaryFolder folder;
  Progress progress;
  db::write_document({&run, 1}, folder.path() / "saved", progress);
  EXPECT_EQ(dump(db::read_document(folder.path() / "saved", progress).at(0)), dump(*run));

  std::mt19937 random(static_cast<std::uint32_t>(bytes.size()));
  for (int round = 0; round < 200; ++round) {
    std::string changed = bytes;
    char& byte = changed[random() % changed.size()];
    byte = round % 2 == 0 ? static_cast<char>(random()) : bytes[random() % bytes.size()];
    if (round % 4 == 0) changed.resize(random() % changed.size());
    EXPECT_THAT(import_error(changed), testing::Not(testing::IsEmpty()));
  }
}

}  // namespace warpsight::test
