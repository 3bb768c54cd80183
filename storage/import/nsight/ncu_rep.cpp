#include "storage/import/nsight/ncu_rep.h"

#include <fmt/format.h>

#include "base/run_program.h"
#include "base/shell_word.h"
#include "storage/import/nsight/export_tool.h"

namespace warpsight {
namespace {

std::vector<Run> read_through_ncu(Input& input, Importer& importer) {
  const std::string advice =
      fmt::format("run this and open the CSV file: ncu --import {} --csv > report.csv",
                  shell_word(input.name()));
  const std::optional<std::filesystem::path> ncu = find_program("ncu");
  if (!ncu) {
    throw Error(
        "it is a Nsight Compute report, which only ncu can unpack, and ncu is not on PATH. Where "
        "it is installed, " +
        advice);
  }
  const TemporaryFolder folder;
  const std::filesystem::path report = folder.path() / "report.ncu-rep";
  const std::filesystem::path printed = folder.path() / "report.csv";
  nsight::copy_to(input, report);
  importer.progress().begin("Converting with ncu --import");
  try {
    if (run_program(*ncu, {"--import", report.string(), "--csv"}, printed, importer.progress()))
      return importer.read(input.name(), file_source(printed));
  } catch (const NotAProfile&) {
    throw Error("ncu --import printed no metrics: " + nsight::last_words(printed));
  }
  throw Error(
      fmt::format("ncu --import failed: {}. The report may be cut off, or newer than this ncu. "
                  "With the ncu that recorded it, {}",
                  nsight::last_words(printed), advice));
}

}  // namespace

Format ncu_rep_format() {
  return {[](std::string_view head) { return head.starts_with(std::string_view("NVR\0", 4)); },
          read_through_ncu};
}

}  // namespace warpsight
