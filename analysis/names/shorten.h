#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warpsight {

// The width of a piece of UTF-8, in pixels, letters or any other unit.
using MeasureText = std::function<double(std::string_view)>;

// As much of a one-line label as fits in `width`, or nothing if that would say nothing.
// - A qualifier goes first: "aten::", "autograd: ", "module.py(12): ".
// - Then whole words give way to "…". A phrase keeps its start, an identifier its start and its
//   end, and both keep a number such as a layer's: "model…12…q_proj".
// - "before → after" keeps a part of both.
// - Only a first word that is too long by itself is cut, and never inside a character.
// It calls `measure` about once for each word that it keeps.
std::string shorten(std::string_view label, double width, const MeasureText& measure);

}  // namespace warpsight
