#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "report/charts/drawing.h"

// Drawings for files, with no help from Qt.
namespace warpsight {

// 0xRRGGBB by Ink, for a white page.
inline constexpr std::array<std::uint32_t, kInkCount> kPaperInks = {
    0x1c212a, 0x5f6878, 0xd5d9e0, 0xf0f2f5, 0xfdf1dc, 0x0a72a8, 0xb4540a, 0x3aa57d, 0x5b8fd6};

// `text` with nothing in it that HTML or SVG would act on.
std::string html_text(std::string_view text);
// In the paper's inks, which a style sheet can change through the classes i0, i1, ...
std::string inline_svg(const Drawing& drawing);
// At twice the scale. Throws Error if the machine has no font that it knows.
std::string png_of(const Drawing& drawing);

}  // namespace warpsight
