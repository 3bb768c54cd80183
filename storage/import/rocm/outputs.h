#pragma once

#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/model/run.h"

// rocprofv3 writes a run to several files, whose names begin alike: a CSV file for each kind of
// record, and the whole run once more for each other format that was asked for.
namespace warpsight::rocm {

inline constexpr std::string_view kRocpdFormat = "rocprofv3-sqlite";
inline constexpr std::string_view kJsonFormat = "rocprofv3-json";
inline constexpr std::string_view kCsvFormat = "rocprofv3-csv";
inline constexpr std::string_view kStatsFormat = "rocprofv3-stats";

// The note that a CSV file has until it is joined with others.
inline constexpr std::string_view kOnlyAPart =
    "rocprofv3 writes a CSV file for each kind of record; open their folder to see them as one run";

inline constexpr std::string_view kNoEvents = "The file holds no kernels, copies, calls or ranges";

void join_csv_files(std::vector<Run>& runs, Progress& progress);
// Keeps a run only in the format that has the most of it.
void drop_other_outputs(std::vector<Run>& runs);

}  // namespace warpsight::rocm
