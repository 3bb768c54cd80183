#pragma once

#include <QImage>
#include <QString>

#include "views/timeline/timeline_state.h"

// What a timeline has in view, for a report or a pull request.
namespace warpsight {

// At twice the scale, to stay sharp on any screen.
QImage image_of(const TimelineState& state);
// Names stay text.
QByteArray svg_of(const TimelineState& state);
// As PNG or SVG, by the name's ending. Throws Error, and then leaves any old file whole.
void save_picture(const TimelineState& state, const QString& path);

}  // namespace warpsight
