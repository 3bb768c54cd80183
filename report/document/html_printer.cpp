
#include <fmt/core.h>

#include "report/charts/pictures.h"
#include "report/document/printers.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

constexpr std::string_view kHtmlStyle = R"css(
body{font:14px/1.5 system-ui,sans-serif;color:var(--text);background:var(--page);max-width:1100px;margin:24px auto;padding:0 16px}
h1{font-size:22px;margin:32px 0 0}h2,h3,summary{font-size:15px;font-weight:600;margin:24px 0 6px}summary{cursor:pointer}
p,ul{margin:8px 0}code,pre{font:12.5px/1.5 ui-monospace,monospace;overflow-wrap:anywhere}
pre{white-space:pre-wrap;background:var(--panel);padding:8px 12px;border-radius:8px}
svg{max-width:100%;height:auto;margin-top:12px}.charts{display:flex;flex-wrap:wrap;gap:0 36px;align-items:start}
.warning{background:var(--warning);padding:8px 12px;border-radius:8px}
.table{overflow-x:auto}table{border-collapse:collapse;margin:10px 0}th{color:var(--quiet)}
th,td{text-align:left;padding:3px 10px;border-bottom:1px solid var(--line);font-weight:400}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
)css";

std::string css_colours(const Palette& palette) {
  std::string css = fmt::format(
      ":root{{--page:{};--text:{};--quiet:{};--line:{};--panel:{};--warning:{}}}",
      html_colour(palette.canvas), html_colour(palette.text), html_colour(palette.quiet),
      html_colour(palette.line), html_colour(palette.panel), html_colour(palette.warning_fill));
  for (const Ink ink : IdRange<Ink>{0, kInkCount})
    css += fmt::format(".i{0}{{fill:{1};color:{1}}}", index_of(ink),
                       html_colour(colour_in(palette, ink)));
  return css;
}

struct HtmlPrinter {
  std::string all(const std::vector<block::Any>& blocks) const {
    std::string out;
    for (const block::Any& any : blocks) out += std::visit(*this, any.content);
    return out;
  }

  std::string operator()(const block::Title& title) const {
    return fmt::format("<h{0}>{1}</h{0}>\n", index_of(title.level) + 1, html_of(title.text));
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return "<p>" + html_of(paragraph.text) + "</p>\n";
  }
  std::string operator()(const block::Warning& warning) const {
    return fmt::format("<p class=\"warning\"><strong>{}.</strong> {}</p>\n",
                       html_text(warning.title), html_text(warning.message));
  }
  std::string operator()(const block::List& list) const {
    std::string out = "<ul>\n";
    for (const Prose& item : list.items) out += "<li>" + html_of(item) + "</li>\n";
    return out + "</ul>\n";
  }
  std::string operator()(const block::Table& table) const {
    const std::vector<Heading>& headings = table.grid.headings;
    const auto look = [](const Heading& heading) {
      return heading.is_text() ? "" : " class=\"number\"";
    };
    std::string out = "<div class=\"table\"><table>\n<tr>";
    for (const Heading& heading : headings)
      out += fmt::format("<th{}>{}</th>", look(heading), html_text(heading.title));
    for (const std::vector<Cell>& row : table.grid.rows) {
      out += "</tr>\n<tr>";
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Unit unit = headings[i].unit;
        const Phrase cell{format_cell(row[i], unit), unit == Unit::Name ? Face::Code : Face::Plain,
                          ink_of_cell(row[i], unit)};
        out += fmt::format("<td{}>{}</td>", look(headings[i]), html_of({cell}));
      }
    }
    return out + "</tr>\n</table></div>\n";
  }
  std::string operator()(const block::Code& code) const {
    std::string out = "<pre>";
    for (const std::string& line : code.lines) out += html_text(line) + "\n";
    return out + "</pre>\n";
  }
  std::string operator()(const block::Charts& charts) const {
    std::string out = "<div class=\"charts\">";
    for (const Drawing& drawing : charts.drawings) out += inline_svg(drawing);
    return out + "</div>\n";
  }
  std::string operator()(const block::Fold& fold) const {
    return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n",
                       fold.is_open ? " open" : "", html_of(fold.summary), all(fold.blocks));
  }
};

std::string first_title_of(const Document& document) {
  for (const block::Any& any : document.blocks()) {
    if (const auto* title = std::get_if<block::Title>(&any.content))
      return plain_text_of(title->text);
  }
  return "Warpsight";
}

}  // namespace

std::string html_of(const Prose& prose) {
  std::string out;
  for (const auto& [text, face, ink] : prose) {
    std::string html = html_text(text);
    if (face != Face::Plain)
      html = fmt::format("<{0}>{1}</{0}>", face == Face::Code ? "code" : "strong", html);
    out +=
        ink == Ink::Text ? html : fmt::format("<span class=\"i{}\">{}</span>", index_of(ink), html);
  }
  return out;
}

std::string document_as_html(const Document& document) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="Warpsight">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{}</title>
<style>{}@media(prefers-color-scheme:dark){{{}}}{}</style>
{}</html>
)",
      html_text(first_title_of(document)), css_colours(palette_for(false)),
      css_colours(palette_for(true)), kHtmlStyle, HtmlPrinter().all(document.blocks()));
}

}  // namespace warpsight
