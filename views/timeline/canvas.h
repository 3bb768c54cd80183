#pragma once

#include <QString>
#include <cstdint>
#include <functional>
#include <optional>

#include "views/timeline/display_list.h"

class QImage;
class QPainter;
class QWidget;

// The two painters of a display list. Neither knows anything about timelines.
namespace warpsight {

enum class Renderer : std::uint8_t { Raster, OpenGl };

using FrameSource = std::function<DisplayList()>;

// QPainter, which is the quicker with no GPU and over a remote display.
QWidget* make_raster_canvas(FrameSource frames);
// Dear ImGui's draw lists on OpenGL.
QWidget* make_opengl_canvas(FrameSource frames);

// The raster painter. `image` has the format RGB32.
void paint_frame(QImage& image, const DisplayList& list);
// Both draw their text with this, for Qt's shaping and fallback fonts: names come in any script.
void paint_texts(QPainter& painter, const DisplayList& list);

// What the OpenGL driver calls itself, or nothing if there is no usable one.
std::optional<QString> opengl_driver();
// OpenGL on a hardware GPU, and otherwise raster.
Renderer best_renderer(const std::optional<QString>& driver);

}  // namespace warpsight
