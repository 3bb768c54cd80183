#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "analysis/names/shorten.h"
#include "report/charts/pictures.h"
#include "report/tables/grid_text.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

// `part` is "fill" or "stroke".
std::string svg_paint(std::string_view part, Paint paint, double opacity = 1) {
  const Colour colour = colour_in(palette_for(false), paint);
  std::string out = fmt::format(R"({}="{}")", part, html_colour(colour));
  if (const Ink* ink = std::get_if<Ink>(&paint); ink != nullptr && part == "fill")
    out += fmt::format(R"( class="i{}")", index_of(*ink));
  opacity *= (colour >> 24) / 255.0;
  return opacity < 1 ? out + fmt::format(R"( opacity="{:.2g}")", opacity) : out;
}

std::string svg_tip(std::string_view text) {
  std::string lines(text);
  std::ranges::replace(lines, '\n', ' ');
  return text.empty() ? "" : "<title>" + html_text(lines) + "</title>";
}

std::string svg_bounds(const Drawing::Box& box) {
  return fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", box.x, box.y,
                     std::max(0.0, box.width), std::max(0.0, box.height));
}

std::string svg_box(const Drawing::Box& box) {
  if (box.opacity == 0 && box.tip.empty()) return {};
  return fmt::format("<rect {}{} {}>{}</rect>", svg_bounds(box),
                     box.radius > 0 ? fmt::format(R"( rx="{:g}")", box.radius) : "",
                     svg_paint("fill", box.paint, box.opacity), svg_tip(box.tip));
}

std::string svg_path(const Drawing::Path& path) {
  std::string points;
  for (const auto& [x, y] : path.points) points += fmt::format("{:.1f},{:.1f} ", x, y);
  if (path.width == 0)
    return fmt::format(R"(<polygon points="{}" {}/>)", points,
                       svg_paint("fill", path.paint, path.opacity));
  return fmt::format(R"(<polyline points="{}" fill="none" stroke-width="{:g}" {}/>)", points,
                     path.width, svg_paint("stroke", path.paint, path.opacity));
}

std::string svg_label(const Drawing::Label& label) {
  constexpr std::array<std::string_view, 3> kAnchors = {"start", "middle", "end"};
  constexpr std::array<std::string_view, 3> kFaces = {"", R"( font-weight="600")",
                                                      R"( font-family="monospace")"};
  const std::string whole = printable(label.text);
  const auto measure = [&label](std::string_view text) {
    return room_for(text, label.size, label.face);
  };
  const std::string shown = label.is_measured ? whole : shorten(whole, label.width, measure);
  if (shown.empty()) return {};
  // With a length, a reader's other fonts cannot run past the label's end.
  return fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" text-anchor="{}" {}{}{}>{}{}</text>)",
      label.start(0), label.baseline(), label.size, kAnchors[index_of(label.align)],
      svg_paint("fill", label.paint), kFaces[index_of(label.face)],
      label.is_measured ? fmt::format(R"( textLength="{:.1f}")", label.width) : "",
      html_text(shown), svg_tip(shown == whole ? "" : whole));
}

std::string svg_shapes(const Drawing& drawing) {
  std::string out;
  for (const Drawing::Box& box : drawing.boxes) out += svg_box(box);
  for (const Drawing::Path& path : drawing.paths) out += svg_path(path);
  for (const Drawing::Label& label : drawing.labels) out += svg_label(label);
  return out;
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    const bool is_special = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
    out += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  // XML has no U+FFFE or U+FFFF, which become U+FFFD.
  for (std::size_t at = 0; (at = out.find("\xEF\xBF", at)) != std::string::npos; at += 3)
    out[at + 2] =
        static_cast<char>(std::min<unsigned char>(static_cast<unsigned char>(out[at + 2]), 0xBD));
  return out;
}

std::string html_colour(Colour colour) {
  return fmt::format("#{:06x}", with_alpha(colour, 0));
}

std::string inline_svg(const Drawing& drawing) {
  return fmt::format("<svg role=\"img\" viewBox=\"0 0 {0:g} {1:g}\" width=\"{0:g}\">{2}</svg>\n",
                     drawing.width, drawing.height, svg_shapes(drawing));
}

std::string svg_file(double width, double height, const std::vector<SvgLayer>& layers) {
  std::string out = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:g}" height="{1:g}" viewBox="0 0 {0:g} {1:g}" font-family="sans-serif">)",
      width, height);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    out += fmt::format(
        "\n<clipPath id=\"c{0}\"><rect {1}/></clipPath><g clip-path=\"url(#c{0})\">{2}</g>", i,
        svg_bounds(layers[i].bounds), svg_shapes(layers[i].drawing));
  }
  return out + "\n</svg>\n";
}

}  // namespace warpsight
