#include <fstream>
#include <map>

#include "analysis/compare/charts/charts.h"
#include "app/workflow/replace_file.h"
#include "app/workflow/reports/diff_report.h"
#include "app/workflow/reports/pictures.h"
#include "storage/model/error.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

using Writer = std::string (*)(const Comparison&);

template <OutputFormat Format>
std::string printed(const Comparison& comparison) {
  return diff_report(comparison, {Format});
}

Writer writer_for(const std::filesystem::path& path) {
  const std::map<std::string, Writer> writers = {
      {".md", printed<OutputFormat::Markdown>},
      {".json", printed<OutputFormat::Json>},
      {".csv", printed<OutputFormat::Csv>},
      {".txt", printed<OutputFormat::Text>},
      {".html", diff_html},
      {".png", [](const Comparison& comparison) { return png_of(summary_picture(comparison)); }}};
  const auto found = writers.find(to_lower(path.extension().string()));
  return found == writers.end() ? nullptr : found->second;
}

}  // namespace

std::string fault_in_report_name(const std::filesystem::path& path) {
  return writer_for(path) != nullptr
             ? ""
             : path.string() +
                   ": a report's name must end in .md, .html, .png, .json, .csv or .txt";
}

void save_diff_report(const Comparison& comparison, const std::filesystem::path& path) {
  const Writer writer = writer_for(path);
  if (writer == nullptr) throw Error(fault_in_report_name(path));
  replace_file(path, [&](const std::filesystem::path& temporary) {
    std::ofstream file(temporary, std::ios::binary);
    file << writer(comparison);
    file.close();
    if (!file) throw Error("the disk may be full");
  });
}

}  // namespace warpsight
