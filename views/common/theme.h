#pragma once

#include <QColor>

#include "report/charts/palette.h"

namespace warpsight {

using Theme = Palette;

const Theme& theme();
// Restyles the whole application.
void apply_theme(bool dark);
// The two halves of apply_theme(). A window is built much faster between them, since with a style
// sheet in force each widget is restyled whenever it or an ancestor gets a parent.
void apply_colours(bool dark);
void apply_style_sheet();
// What the desktop asks for. With no desktop to ask, dark.
bool desktop_prefers_dark();

}  // namespace warpsight
