#include <QOffscreenSurface>
#include <QOpenGLBuffer>
#include <QOpenGLContext>
#include <QOpenGLFunctions>
#include <QOpenGLPaintDevice>
#include <QOpenGLShaderProgram>
#include <QOpenGLWidget>
#include <QPainter>
#include <cstddef>
#include <memory>

#include <imgui.h>

#include "views/timeline/canvas.h"

namespace warpsight {
namespace {

// Written for OpenGL 2 and OpenGL ES 2 alike. There is no texture, since ImGui draws no text here.
constexpr const char* kVertexShader = R"(
attribute highp vec2 position;
attribute lowp vec4 colour;
uniform highp vec2 size;
varying lowp vec4 shade;
void main() {
  shade = colour;
  gl_Position = vec4(position.x / size.x * 2.0 - 1.0, 1.0 - position.y / size.y * 2.0, 0.0, 1.0);
})";
constexpr const char* kFragmentShader =
    "varying lowp vec4 shade; void main() { gl_FragColor = shade; }";
constexpr GLuint kPosition = 0;
constexpr GLuint kColour = 1;

ImVec2 im(QPointF point) {
  return {static_cast<float>(point.x()), static_cast<float>(point.y())};
}

ImU32 im(QRgb colour) {
  return ImColor(qRed(colour), qGreen(colour), qBlue(colour), qAlpha(colour));
}

void add_shapes(ImDrawList& draw, const DisplayList::Layer& layer) {
  draw.PushClipRect(im(layer.clip.topLeft()), im(layer.clip.bottomRight()));
  for (const DisplayList::Box& box : layer.boxes) {
    draw.AddRectFilled(im(box.rect.topLeft()), im(box.rect.bottomRight()), im(box.colour),
                       static_cast<float>(box.radius));
  }
  // Smoothing each piece of a band would show the seams between them.
  const ImDrawListFlags smooth = draw.Flags;
  draw.Flags &= ~ImDrawListFlags_AntiAliasedFill;
  for (const DisplayList::Band& band : layer.bands) {
    for (qsizetype i = 1; i < band.left.size(); ++i) {
      draw.AddQuadFilled(im(band.left[i - 1]), im(band.right[i - 1]), im(band.right[i]),
                         im(band.left[i]), im(band.colour));
    }
  }
  draw.Flags = smooth;
  for (const DisplayList::Line& line : layer.lines) {
    for (const QPointF point : line.points) draw.PathLineTo(im(point));
    draw.PathStroke(im(line.colour), 0, static_cast<float>(line.width));
  }
  draw.PopClipRect();
}

// Qt owns the window and the input, so ImGui's only job is to turn shapes into triangles.
class OpenGlCanvas final : public QOpenGLWidget, private QOpenGLFunctions {
 public:
  explicit OpenGlCanvas(FrameSource frames) : frames_(std::move(frames)) {
    QSurfaceFormat smooth = format();
    smooth.setSamples(4);
    setFormat(smooth);
    ImGui::SetCurrentContext(imgui_.get());
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
    io.Fonts->Build();
    ImGui::GetStyle().AntiAliasedLinesUseTex = false;
  }
  OpenGlCanvas(const OpenGlCanvas&) = delete;
  OpenGlCanvas& operator=(const OpenGlCanvas&) = delete;
  ~OpenGlCanvas() override { makeCurrent(); }  // For the members that free OpenGL objects.

 protected:
  void initializeGL() override {
    initializeOpenGLFunctions();
    program_ = std::make_unique<QOpenGLShaderProgram>();
    program_->addShaderFromSourceCode(QOpenGLShader::Vertex, kVertexShader);
    program_->addShaderFromSourceCode(QOpenGLShader::Fragment, kFragmentShader);
    program_->bindAttributeLocation("position", kPosition);
    program_->bindAttributeLocation("colour", kColour);
    program_->link();
    for (QOpenGLBuffer* buffer : {&vertices_, &indices_}) {
      buffer->destroy();
      buffer->create();
      buffer->setUsagePattern(QOpenGLBuffer::StreamDraw);
    }
  }

  void paintGL() override {
    const DisplayList list = frames_();
    ImGui::SetCurrentContext(imgui_.get());
    ImGui::GetIO().DisplaySize = im(QPointF(width(), height()));
    ImGui::NewFrame();
    ImDrawList& draw = *ImGui::GetBackgroundDrawList();
    for (const DisplayList::Layer& layer : list.layers) add_shapes(draw, layer);
    ImGui::Render();

    const QColor background(list.background);
    glClearColor(background.redF(), background.greenF(), background.blueF(), 1);
    glClear(GL_COLOR_BUFFER_BIT);
    submit(draw);
    // A painter on the widget itself would be sent elsewhere while a screenshot is taken.
    QOpenGLPaintDevice frame_buffer(size() * devicePixelRatioF());
    frame_buffer.setDevicePixelRatio(devicePixelRatioF());
    QPainter painter(&frame_buffer);
    paint_texts(painter, list);
  }

 private:
  void submit(const ImDrawList& draw) {
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glEnable(GL_SCISSOR_TEST);
    program_->bind();
    program_->setUniformValue("size", QSizeF(size()));
    vertices_.bind();
    vertices_.allocate(draw.VtxBuffer.Data, draw.VtxBuffer.size_in_bytes());
    indices_.bind();
    indices_.allocate(draw.IdxBuffer.Data, draw.IdxBuffer.size_in_bytes());
    glEnableVertexAttribArray(kPosition);
    glEnableVertexAttribArray(kColour);
    const auto pixels = [this](double length) { return qRound(length * devicePixelRatioF()); };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes offsets as pointers.
    const auto offset = [](std::size_t bytes) { return reinterpret_cast<const void*>(bytes); };
    for (const ImDrawCmd& command : draw.CmdBuffer) {
      const ImVec4 clip = command.ClipRect;
      glScissor(pixels(clip.x), pixels(height() - double{clip.w}), pixels(clip.z - clip.x),
                pixels(clip.w - clip.y));
      const std::size_t first = command.VtxOffset * sizeof(ImDrawVert);
      glVertexAttribPointer(kPosition, 2, GL_FLOAT, GL_FALSE, sizeof(ImDrawVert),
                            offset(first + offsetof(ImDrawVert, pos)));
      glVertexAttribPointer(kColour, 4, GL_UNSIGNED_BYTE, GL_TRUE, sizeof(ImDrawVert),
                            offset(first + offsetof(ImDrawVert, col)));
      glDrawElements(GL_TRIANGLES, static_cast<GLsizei>(command.ElemCount),
                     sizeof(ImDrawIdx) == 2 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT,
                     offset(command.IdxOffset * sizeof(ImDrawIdx)));
    }
    glDisableVertexAttribArray(kPosition);
    glDisableVertexAttribArray(kColour);
    vertices_.release();
    indices_.release();
    program_->release();
    glDisable(GL_SCISSOR_TEST);
  }

  FrameSource frames_;
  std::unique_ptr<ImGuiContext, decltype(&ImGui::DestroyContext)> imgui_{ImGui::CreateContext(),
                                                                         ImGui::DestroyContext};
  std::unique_ptr<QOpenGLShaderProgram> program_;
  QOpenGLBuffer vertices_{QOpenGLBuffer::VertexBuffer};
  QOpenGLBuffer indices_{QOpenGLBuffer::IndexBuffer};
};

}  // namespace

QWidget* make_opengl_canvas(FrameSource frames) {
  return new OpenGlCanvas(std::move(frames));
}

std::optional<QString> opengl_driver() {
  QOffscreenSurface surface;
  surface.create();
  QOpenGLContext context;
  if (!context.create() || !context.makeCurrent(&surface) || context.format().majorVersion() < 2)
    return std::nullopt;
  QString name = QString::fromUtf8(
      reinterpret_cast<const char*>(context.functions()->glGetString(GL_RENDERER)));
  context.doneCurrent();
  return name;
}

Renderer best_renderer(const std::optional<QString>& driver) {
  if (!driver) return Renderer::Raster;
  for (const char* software : {"llvmpipe", "softpipe", "swrast", "SwiftShader", "Software",
                               "Basic Render", "GDI Generic"}) {
    if (driver->contains(QLatin1String(software), Qt::CaseInsensitive)) return Renderer::Raster;
  }
  return Renderer::OpenGl;
}

}  // namespace warpsight
