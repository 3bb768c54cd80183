#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>

#include <cairo.h>

#include "analysis/names/shorten.h"
#include "base/error.h"
#include "report/charts/pictures.h"
#include "report/tables/grid_text.h"

// Text is cairo's own, in one font with no fallback. Pango would have that, but loading it adds
// 3.5 ms to the start of every command.
namespace warpsight {
namespace {

constexpr double kPngScale = 2;
// PNG's chunk for the name of the program, with its length and checksum. It follows the header.
constexpr std::string_view kSoftwareChunk("\0\0\0\x12tEXtSoftware\0Warpsight\x12\x0a\x78\xe6", 30);
constexpr std::size_t kPngHeaderSize = 33;

void use_paint(cairo_t* cairo, Paint paint, double opacity = 1) {
  const Colour colour = colour_in(palette_for(false), paint);
  const auto channel = [colour](int shift) { return (colour >> shift & 0xffU) / 255.0; };
  cairo_set_source_rgba(cairo, channel(16), channel(8), channel(0), channel(24) * opacity);
}

void paint_box(cairo_t* cairo, const Drawing::Box& box) {
  constexpr double kQuarter = std::numbers::pi / 2;
  const double radius = box.radius;
  const double right = box.x + box.width - radius;
  const double bottom = box.y + box.height - radius;
  cairo_arc(cairo, right, bottom, radius, 0, kQuarter);
  cairo_arc(cairo, box.x + radius, bottom, radius, kQuarter, 2 * kQuarter);
  cairo_arc(cairo, box.x + radius, box.y + radius, radius, 2 * kQuarter, 3 * kQuarter);
  cairo_arc(cairo, right, box.y + radius, radius, 3 * kQuarter, 4 * kQuarter);
  use_paint(cairo, box.paint, box.opacity);
  cairo_fill(cairo);
}

void paint_path(cairo_t* cairo, const Drawing::Path& path) {
  for (const auto& [x, y] : path.points) cairo_line_to(cairo, x, y);
  use_paint(cairo, path.paint, path.opacity);
  cairo_set_line_width(cairo, path.width);
  path.width > 0 ? cairo_stroke(cairo) : cairo_fill(cairo);
}

// Cairo refuses a whole picture over one of Unicode's noncharacters.
std::string text_for_cairo(cairo_t* cairo, const std::string& text) {
  std::string line = printable(text);
  cairo_t* trial = cairo_create(cairo_get_target(cairo));
  cairo_text_extents_t extents;
  cairo_text_extents(trial, line.c_str(), &extents);
  if (cairo_status(trial) == CAIRO_STATUS_INVALID_STRING)
    std::ranges::replace_if(
        line, [](char byte) { return (byte & 0x80) != 0; }, '?');
  cairo_destroy(trial);
  return line;
}

void paint_label(cairo_t* cairo, const Drawing::Label& label) {
  cairo_select_font_face(
      cairo, label.face == Face::Code ? "monospace" : "sans-serif", CAIRO_FONT_SLANT_NORMAL,
      label.face == Face::Bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo, label.size);
  const auto measure = [cairo](std::string_view text) {
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, std::string(text).c_str(), &extents);
    return extents.x_advance;
  };
  const std::string shown = shorten(text_for_cairo(cairo, label.text), label.width, measure);
  use_paint(cairo, label.paint);
  cairo_move_to(cairo, label.start(measure(shown)), label.baseline());
  cairo_show_text(cairo, shown.c_str());
}

// With no font installed, cairo falls back on one that has only ASCII: "µs" would be unreadable.
void require_font(cairo_t* cairo) {
  if (cairo_scaled_font_get_type(cairo_get_scaled_font(cairo)) != CAIRO_FONT_TYPE_FT)
    throw Error("a PNG needs a font, such as fonts-dejavu-core's; an .html report needs none");
}

}  // namespace

std::string png_of(const Drawing& drawing) {
  const auto scaled = [](double size) { return static_cast<int>(std::lround(size * kPngScale)); };
  const std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, scaled(drawing.width), scaled(drawing.height)),
      cairo_surface_destroy);
  const std::unique_ptr<cairo_t, void (*)(cairo_t*)> context(cairo_create(surface.get()),
                                                             cairo_destroy);
  cairo_t* cairo = context.get();
  cairo_scale(cairo, kPngScale, kPngScale);
  if (cairo_status(cairo) == CAIRO_STATUS_SUCCESS) require_font(cairo);
  use_paint(cairo, palette_for(false).canvas);
  cairo_paint(cairo);
  for (const Drawing::Box& box : drawing.boxes) paint_box(cairo, box);
  for (const Drawing::Path& path : drawing.paths) paint_path(cairo, path);
  for (const Drawing::Label& label : drawing.labels) paint_label(cairo, label);

  std::string bytes;
  const auto append = [](void* to, const unsigned char* from, unsigned size) {
    static_cast<std::string*>(to)->append(from, from + size);
    return CAIRO_STATUS_SUCCESS;
  };
  cairo_status_t status = cairo_status(cairo);
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_write_to_png_stream(surface.get(), append, &bytes);
  if (status != CAIRO_STATUS_SUCCESS)
    throw Error(std::string("the picture cannot be drawn: ") + cairo_status_to_string(status));
  return bytes.insert(kPngHeaderSize, kSoftwareChunk);
}

bool is_png_of_a_drawing(std::string_view bytes) {
  return bytes.size() > kPngHeaderSize && bytes.substr(kPngHeaderSize).starts_with(kSoftwareChunk);
}

}  // namespace warpsight
