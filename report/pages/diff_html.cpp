#include <fmt/format.h>

#include "analysis/compare/wording.h"
#include "base/units.h"
#include "report/charts/charts.h"
#include "report/charts/pictures.h"
#include "report/pages/diff_report.h"
#include "report/tables/change_columns.h"

namespace warpsight {
namespace {

constexpr double kWidth = 1100;
constexpr double kHalfWidth = 530;
constexpr std::size_t kMostRows = 200;

constexpr std::array<std::uint32_t, kInkCount> kDarkInks = {
    0xdfe3ea, 0x939cab, 0x343a46, 0x272c35, 0x3a3122, 0x5cc6ee, 0xf5a05a, 0x3f9877, 0x4a7ab8};

// --i0, --i1, ... are the inks.
constexpr std::string_view kStyle = R"css(
body{font:14px/1.5 system-ui,sans-serif;color:var(--i0);background:var(--page);max-width:1100px;margin:24px auto;padding:0 16px}
h1{font-size:24px;margin:0}h2,summary{font-size:15px;font-weight:600;margin:22px 0 6px}summary{cursor:pointer}
p,ul{margin:8px 0}code{font:12.5px ui-monospace,monospace;overflow-wrap:anywhere}
svg{max-width:100%;height:auto;margin-top:18px}.pair{display:flex;flex-wrap:wrap;gap:0 40px;align-items:start}
.quiet,th{color:var(--i1)}.faster{color:var(--i5)}.slower{color:var(--i6)}
.warning{background:var(--i4);padding:8px 12px;border-radius:8px}
table{border-collapse:collapse;margin:10px 0}.rows{width:100%}
th,td{text-align:left;padding:3px 10px;border-bottom:1px solid var(--i2);font-weight:400}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
)css";

std::string ink_values(const std::array<std::uint32_t, kInkCount>& inks, std::string_view page) {
  std::string css = fmt::format(":root{{--page:{}", page);
  for (std::size_t i = 0; i < inks.size(); ++i) css += fmt::format(";--i{}:#{:06x}", i, inks[i]);
  return css + "}";
}

std::string style_sheet() {
  std::string css = fmt::format("{}@media(prefers-color-scheme:dark){{{}}}",
                                ink_values(kPaperInks, "#fff"), ink_values(kDarkInks, "#1b1e24"));
  for (std::size_t i = 0; i < kInkCount; ++i) css += fmt::format(".i{0}{{fill:var(--i{0})}}", i);
  return css.append(kStyle);
}

std::string code(std::string_view text) {
  return "<code>" + html_text(text) + "</code>";
}

std::string paragraph(std::string_view text, std::string_view look = {}) {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", look, html_text(text));
}

std::string table(const Grid& grid, std::string_view look) {
  if (grid.rows.empty()) return {};
  std::string out = fmt::format("<table class=\"{}\">\n<tr>", look);
  for (const Heading& heading : grid.headings)
    out += fmt::format("<th{}>{}</th>", heading.is_text() ? "" : " class=\"number\"",
                       html_text(heading.title));
  for (const std::vector<Cell>& row : grid.rows) {
    out += "</tr>\n<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Heading& heading = grid.headings[i];
      const std::string text = format_cell(row[i], heading.unit);
      const auto* change =
          heading.unit == Unit::Change ? std::get_if<std::int64_t>(&row[i]) : nullptr;
      const std::string_view colour = change == nullptr || *change == 0 ? ""
                                      : *change < 0                     ? " faster"
                                                                        : " slower";
      out += heading.unit == Unit::Name
                 ? "<td>" + code(text) + "</td>"
                 : fmt::format("<td class=\"{}{}\">{}</td>", heading.is_text() ? "" : "number",
                               colour, html_text(text));
    }
  }
  return out + "</tr>\n</table>\n";
}

std::string charts(const Comparison& comparison) {
  constexpr std::size_t kSteps = 8;
  const double width = comparison.explanation.empty() ? kWidth : kHalfWidth;
  return fmt::format("<div class=\"pair\">{}{}</div>\n{}{}",
                     inline_svg(parts_waterfall(comparison, width, kSteps)),
                     inline_svg(rows_waterfall(comparison, width, kSteps)),
                     inline_svg(samples_chart(comparison, kWidth)),
                     inline_svg(comparison.matching
                                    ? step_chart(*comparison.matching, kWidth)
                                    : paired_bars(first_rows(comparison.main_rows(), 12), kWidth)));
}

std::string closer_look(const Matching& matching, const RowChange& row, bool is_open) {
  const RowDetail detail = detail_of(matching, row);
  Grid launch{
      {{"setting", "Launch"}, {"before", "Before", Unit::Name}, {"after", "After", Unit::Name}}};
  for (const RowDetail::Setting& setting : detail.launch) {
    if (setting.has_changed())
      launch.rows.push_back({std::string(setting.title), text_or_unknown(setting.values[kBefore]),
                             text_or_unknown(setting.values[kAfter])});
  }
  std::string names;
  for (const std::size_t side : kSides) {
    for (const RowChange::Member& member : row.members[side])
      names += fmt::format("<p class=\"quiet\">{}: {}</p>\n", side == kBefore ? "Before" : "After",
                           code(member.name));
  }
  return fmt::format(
      "<details{}><summary>{} {}</summary>\n<div class=\"pair\">{}{}</div>\n{}</details>\n",
      is_open ? " open" : "", code(row.short_name), format_change(row.ranked().delta().value_or(0)),
      inline_svg(overlaid_histograms(detail, kHalfWidth, 160)),
      launch.rows.empty() && !detail.launch.empty()
          ? paragraph("The launch has not changed.", "quiet")
          : table(launch, ""),
      names);
}

}  // namespace

std::string diff_html(const Comparison& comparison) {
  constexpr std::size_t kOpenRows = 12;
  constexpr std::size_t kCloserLooks = 5;
  const std::string sentence = html_text(headline_sentence(comparison));
  std::string out = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n<title>{0}: "
      "{1}</title>\n<style>{2}</style>\n"
      "<h1><span class=\"{3}\">{0}:</span> {1}</h1>\n<p class=\"quiet\">Before: {4}. After: "
      "{5}.</p>\n",
      verdict_title(comparison), sentence, style_sheet(), verdict_name(comparison.verdict),
      code(side_title(comparison.sides[kBefore])), code(side_title(comparison.sides[kAfter])));
  out += paragraph(evidence_sentence(comparison));
  for (const Comparison::Warning& warning : comparison.warnings)
    out += fmt::format("<p class=\"warning\"><b>{}.</b> {}</p>\n", html_text(warning.title),
                       html_text(warning.message));
  out += table(metrics_grid(comparison), "") + paragraph(explanation_sentence(comparison)) + "<ul>";
  for (const Remark& remark : remarks_on(comparison))
    out += fmt::format("<li>{}{}</li>\n", code(remark.name), html_text(remark.rest));
  out += "</ul>\n" + charts(comparison);
  const std::vector<ChangeList> lists = change_lists(comparison);
  for (const ChangeList& list : lists) {
    const std::size_t shown = &list == lists.data() ? kOpenRows : 0;
    if (shown > 0) {
      out += fmt::format("<h2>{}</h2>\n{}", list.title, table(list.grid(kOpenRows), "rows"));
      if (list.rows.size() <= kOpenRows) continue;
    }
    out += fmt::format("<details><summary>{}: {}</summary>\n{}{}</details>\n", list.title,
                       format_count(static_cast<std::int64_t>(list.rows.size() - shown),
                                    shown > 0 ? "more change" : "change"),
                       table(list.grid(kMostRows, shown), "rows"),
                       paragraph(list.note(kMostRows), "quiet"));
  }
  const RowChanges& finest = comparison.kernels.empty() ? comparison.host : comparison.kernels;
  for (const RowChange* row : first_rows(finest, comparison.matching ? kCloserLooks : 0)) {
    if (row->ranked().delta().value_or(0) == 0) break;
    if (row == finest.data()) out += "<h2>The largest changes, call by call</h2>\n";
    out += closer_look(*comparison.matching, *row, row == finest.data());
  }
  return out + "</html>\n";
}

}  // namespace warpsight
