#include "app/engine/diff_files.h"

#include <map>

#include "app/engine/output_kind.h"
#include "base/error.h"
#include "base/text.h"
#include "report/charts/charts.h"
#include "report/charts/pictures.h"
#include "report/pages/diff_report.h"

namespace warpsight {
namespace {

struct ReportFormat {
  std::string (*write)(const Comparison&);
  OutputKind kind;
};

template <OutputFormat Format>
std::string printed(const Comparison& comparison) {
  return diff_report(comparison, {Format});
}

std::string picture(const Comparison& comparison) {
  return png_of(summary_picture(comparison));
}

bool names_the_sides(std::string_view line) {
  return line.starts_with("Before: ") && contains(line.substr(0, line.find('\n')), ". After: ");
}

// Text that the user put above or below a report makes it their own document.
bool is_markdown_report(std::string_view text) {
  const std::string_view lines = trim(text);
  return text.starts_with("### ") && names_the_sides(lines.substr(lines.rfind('\n') + 1));
}

bool is_text_report(std::string_view text) {
  return names_the_sides(text.substr(text.find('\n') + 1));
}

bool is_json_report(std::string_view text) {
  return text.starts_with("{\n  \"schema\": ") && contains(text, "\n  \"before_runs\": [");
}

bool is_csv_report(std::string_view text) {
  const std::string_view headings = text.substr(0, text.find('\n'));
  return headings.starts_with("name,") && contains(headings, ",before_ns,after_ns,delta_ns,");
}

bool is_html_report(std::string_view text) {
  return text.starts_with("<!doctype html>\n") &&
         contains(text, "</h1>\n<p class=\"quiet\">Before: ");
}

// It is known by its width, and by pixels that follow the header at once, packed as stb does.
bool is_png_report(std::string_view text) {
  constexpr std::string_view kWidth1920("IHDR\0\0\x07\x80", 8);
  return kPngPicture.recognises(text) && text.size() > 43 &&
         text.substr(12).starts_with(kWidth1920) && text.substr(37).starts_with("IDATx^");
}

const ReportFormat* format_for(const std::filesystem::path& path) {
  constexpr std::string_view kName = "a report of Warpsight's in this format";
  static const std::map<std::string, ReportFormat> formats = {
      {".md", {printed<OutputFormat::Markdown>, {kName, is_markdown_report}}},
      {".json", {printed<OutputFormat::Json>, {kName, is_json_report}}},
      {".csv", {printed<OutputFormat::Csv>, {kName, is_csv_report}}},
      {".txt", {printed<OutputFormat::Text>, {kName, is_text_report}}},
      {".html", {diff_html, {kName, is_html_report}}},
      {".png", {picture, {kName, is_png_report}}}};
  const auto found = formats.find(to_lower(path.extension().string()));
  return found == formats.end() ? nullptr : &found->second;
}

const ReportFormat& required_format(const std::filesystem::path& path) {
  const ReportFormat* format = format_for(path);
  if (format == nullptr) throw Error(fault_in_report_name(path));
  return *format;
}

}  // namespace

std::string fault_in_report_name(const std::filesystem::path& path) {
  return format_for(path) != nullptr
             ? ""
             : path.string() +
                   ": a report's name must end in .md, .html, .png, .json, .csv or .txt";
}

void check_can_save_report(const std::filesystem::path& path) {
  refuse_replacing_another_kind(path, required_format(path).kind);
}

void save_diff_report(const Comparison& comparison, const std::filesystem::path& path) {
  const ReportFormat& format = required_format(path);
  save_output(path, format.kind, format.write(comparison));
}

}  // namespace warpsight
