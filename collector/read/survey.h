#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "collector/read/clock.h"
#include "collector/read/name_list.h"
#include "collector/read/stream_cursor.h"
#include "storage/model/run.h"

// The first pass over a spool: all that its events refer to, wherever in it that is said.
namespace warpsight::spool {

struct SurveyedStream {
  const StreamBytes* bytes = nullptr;
  const NameList* all_names = nullptr;
  IdRange<std::size_t> names;  // Its own among them.
  bool has_cupti_records = false;
  bool has_python_records = false;
  bool has_graph_records = false;
  bool has_memory_records = false;

  // Where names were left out: the first id after the gap, and how many are missing up to there.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> gaps;

  std::string name(NameId id) const;
};

struct SurveyedDevice {
  std::string name;
  std::string uuid;
  Device record{};
  std::int64_t index = 0;  // The same for one GPU in all processes.
};

struct SurveyedProcess {
  Process record{.rank = -1};  // With the rank that settle_ranks gives it.
  Lineage lineage{};
  Ticks last_active = 0;
  // Set if it ended while its run went on, and so cuts short what it left open.
  std::optional<Ticks> early_end;
  std::string name;
  std::vector<SurveyedStream> streams;
  std::map<std::uint64_t, std::string> thread_names;
  std::set<std::uint64_t> named_by_program;  // Threads.
  std::vector<JsonMember> facts;
  Diagnostics diagnostics;

  Clock cupti_clock{Clock::Rate::Nanoseconds};
  bool cupti_may_hold_records = false;
  bool has_stream_waits = false;
  std::map<std::uint32_t, SurveyedDevice> devices;
  std::map<std::uint32_t, std::uint32_t> devices_of_contexts;
  std::map<std::uint32_t, std::uint64_t> sms_of_green_contexts;
};

struct SurveyedSample {
  StringId counter{};  // All three are in Survey::sample_names.
  StringId unit{};
  StringId gpu{};
  Ticks time = 0;
  double value = 0;
};

struct SurveyedDeath {
  std::string signal;
  Ticks time = 0;
};

struct Survey {
  explicit Survey(Scratch& scratch)
      : names(std::make_unique<NameList>(scratch)), samples(scratch) {}

  std::unique_ptr<NameList> names;
  // What the recorder wrote. It bears the pid of the program that it started.
  SurveyedProcess recorder;
  std::map<std::uint32_t, SurveyedProcess> processes;  // By serial.
  Clock clock{Clock::Rate::Unknown};
  std::vector<Ticks> pauses;  // In order.
  SpilledList<SurveyedSample> samples;
  StringPool sample_names;
  std::optional<SurveyedDeath> death;
  std::multimap<std::uint64_t, Exit> exits;  // By pid.
};

// The result points into `streams`.
Survey survey_streams(std::span<const StreamBytes> streams, Scratch& scratch,
                      const Progress& progress);

}  // namespace warpsight::spool
