#pragma once

#include <QColor>
#include <string_view>

#include "storage/model/kind.h"

namespace warpsight {

struct Theme {
  bool is_dark = true;
  QRgb canvas = 0;  // Behind timelines and tables.
  QRgb panel = 0;   // Bars, cards and side panels.
  QRgb raised = 0;  // Buttons and group headers.
  QRgb line = 0;
  QRgb text = 0;
  QRgb quiet = 0;  // Secondary text.
  QRgb accent = 0;
  QRgb selection = 0;
  QRgb link = 0;
  QRgb faster = 0;
  QRgb slower = 0;
  QRgb warning_fill = 0;
  QRgb gpu = 0;
  QRgb host = 0;
};

const Theme& theme();
// Restyles the whole application.
void apply_theme(bool dark);
// Its two halves. A window is built much faster between them, since with a style sheet in force
// each widget is restyled whenever it or an ancestor gets a parent.
void apply_colours(bool dark);
void apply_style_sheet();
// What the desktop asks for. With no desktop to ask, dark.
bool desktop_prefers_dark();

// Blue for host ops, green for kernels, amber for copies, violet for communication and orange for
// waiting. The name picks a shade, the same in every run, so that neighbours stand apart.
QRgb event_colour(Kind kind, std::string_view name);
// Dark or light, whichever reads better on `fill`.
QRgb text_colour_on(QRgb fill);

constexpr QRgb with_alpha(QRgb colour, int alpha) {
  return qRgba(qRed(colour), qGreen(colour), qBlue(colour), alpha);
}

}  // namespace warpsight
