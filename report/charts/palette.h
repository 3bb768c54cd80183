#pragma once

#include <cstdint>
#include <string_view>

#include "storage/model/kind.h"

// Every colour of the window and of reports.
namespace warpsight {

// 0xAARRGGBB, which is also what a QRgb is.
using Colour = std::uint32_t;

// The colours that differ between the light and the dark theme.
struct Palette {
  bool is_dark = true;
  Colour canvas = 0;  // Behind timelines and tables.
  Colour panel = 0;   // Bars, cards and side panels.
  Colour raised = 0;  // Buttons and group headers.
  Colour line = 0;
  Colour text = 0;
  Colour quiet = 0;  // Secondary text.
  Colour accent = 0;
  Colour selection = 0;
  Colour link = 0;
  Colour faster = 0;
  Colour slower = 0;
  Colour warning_fill = 0;
  Colour gpu = 0;  // GPU time of any class.
  Colour host = 0;
};

const Palette& palette_for(bool dark);

// Work has the same colours in both themes.
inline constexpr Colour kCopyColour = 0xffe3b04f;
inline constexpr Colour kCommunicationColour = 0xffb08aea;
inline constexpr Colour kWaitingColour = 0xffe68a58;

// The hue of one of kernel_classes.h's classes. A class of the user's has the same in every run.
Colour class_colour(std::string_view of_class);
// A shade of the class's hue, picked by the kernel's name so that neighbours stand apart.
Colour kernel_colour(std::string_view of_class, std::string_view name);
// Blue for host ops, amber for copies, violet for communication, orange for waiting, and for a
// kernel the colour of the class that its name tells. That takes microseconds: keep the answer.
Colour event_colour(Kind kind, std::string_view name);

// Muted hues for the classes of a model, in the order in which they are first met.
Colour module_colour(std::size_t number);

// For the bands of memory, from the bottom up.
Colour memory_colour(std::size_t number);
inline constexpr Colour kUnknownMemoryColour = 0xff6f7887;
inline constexpr Colour kOtherMemoryColour = 0xffa3abb8;

// Dark or light, whichever reads better on `fill`.
Colour text_colour_on(Colour fill);
// `from` at a share of 0, and `to` at 1.
Colour mixed(Colour from, Colour to, double share);

constexpr Colour with_alpha(Colour colour, int alpha) {
  return (colour & 0xffffffU) | static_cast<Colour>(alpha) << 24;
}

}  // namespace warpsight
