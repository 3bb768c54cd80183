#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/charts/drawing.h"

// Drawings for files, with no help from Qt.
namespace warpsight {

// `text` with nothing in it that HTML or SVG would act on.
std::string html_text(std::string_view text);
// "#1c212a"
std::string html_colour(Colour colour);

// In the light theme, whose inks a style sheet can change through the classes i0, i1, ...
std::string inline_svg(const Drawing& drawing);

// What lies outside the layer's bounds is cut off.
struct SvgLayer {
  Drawing::Box bounds;
  Drawing drawing;
};
// A file of its own, with each layer over those before it.
std::string svg_file(double width, double height, const std::vector<SvgLayer>& layers);

// In the light theme, at twice the scale. Throws Error if it is too large, or there is no font.
std::string png_of(const Drawing& drawing);
// Whether png_of() made the file that begins with these bytes.
bool is_png_of_a_drawing(std::string_view bytes);

}  // namespace warpsight
