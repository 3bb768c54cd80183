#include <fmt/core.h>

#include "report/charts/pictures.h"
#include "report/tables/grid_text.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

std::string paint(Ink ink, double opacity = 1) {
  return fmt::format(R"(class="i{}" fill="#{:06x}"{})", index_of(ink), kPaperInks[index_of(ink)],
                     opacity < 1 ? fmt::format(R"( opacity="{:g}")", opacity) : "");
}

std::string tooltip(std::string_view text) {
  return text.empty() ? "" : "<title>" + html_text(text) + "</title>";
}

std::string elide_middle(const std::string& text, std::size_t letters) {
  const std::size_t length = display_width(text);
  if (length <= letters) return text;
  const std::size_t tail = (letters - 1) / 2;
  return elide(text, letters - tail) + text.substr(elide(text, length - tail, "").size());
}

std::string svg_label(const Drawing::Label& label) {
  constexpr std::array<std::string_view, 3> kAnchors = {"start", "middle", "end"};
  const auto letters =
      static_cast<std::size_t>(std::max(2.0, label.width / (label.size * kLetterWidth)));
  const std::string shown = elide_middle(printable(label.text), letters);
  return fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" text-anchor="{}" {}{}>{}{}</text>)",
      label.x + label.width * static_cast<double>(index_of(label.align)) / 2,
      label.middle + label.size * 0.35, label.size, kAnchors[index_of(label.align)],
      paint(label.ink), label.is_bold ? R"( font-weight="600")" : "", html_text(shown),
      tooltip(shown == label.text ? "" : label.text));
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    const bool is_special = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
    out += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

std::string inline_svg(const Drawing& drawing) {
  if (drawing.empty()) return {};
  std::string out = fmt::format(R"(<svg role="img" viewBox="0 0 {0:g} {1:g}" width="{0:g}">)",
                                drawing.width, drawing.height);
  for (const Drawing::Box& box : drawing.boxes) {
    out += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}>{}</rect>)",
                       box.x, box.y, box.width, box.height, paint(box.ink, box.opacity),
                       tooltip(box.tip));
  }
  for (const Drawing::Band& band : drawing.bands) {
    out += fmt::format(
        R"(<path d="M{3:.1f} {0:g}C{3:.1f} {1:g} {5:.1f} {1:g} {5:.1f} {2:g}H{6:.1f}C{6:.1f} {1:g} {4:.1f} {1:g} {4:.1f} {0:g}Z" {7}/>)",
        band.top, (band.top + band.bottom) / 2, band.bottom, band.top_left, band.top_right,
        band.bottom_left, band.bottom_right, paint(band.ink, band.opacity));
  }
  for (const Drawing::Label& label : drawing.labels) out += svg_label(label);
  return out + "</svg>\n";
}

}  // namespace warpsight
