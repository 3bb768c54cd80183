#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#include <stb_truetype.h>

#include "base/error.h"
#include "base/text.h"
#include "report/charts/pictures.h"
#include "report/tables/grid_text.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

constexpr double kScale = 2;
constexpr int kChannels = 3;

std::string font_bytes() {
  for (const char* path :
       {"/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu/DejaVuSans.ttf", "/usr/share/fonts/TTF/DejaVuSans.ttf",
        "/usr/share/fonts/truetype/DejaVuSans.ttf", "/System/Library/Fonts/Supplemental/Arial.ttf",
        "C:/Windows/Fonts/arial.ttf"}) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    if (!bytes.empty()) return bytes;
  }
  throw Error(
      "a PNG needs the font DejaVu Sans (the package fonts-dejavu-core); an .html report needs "
      "none");
}

std::vector<int> code_points(const std::string& valid) {
  std::vector<int> points;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::size_t length = utf8_length(rest);
    int point = static_cast<unsigned char>(rest[0]) & (length == 1 ? 0x7F : 0x7F >> length);
    for (const char byte : rest.substr(1, length - 1)) point = point << 6 | (byte & 0x3F);
    points.push_back(point);
    rest.remove_prefix(length);
  }
  return points;
}

// All sizes here are in the picture's own pixels.
class Raster {
 public:
  Raster(int width, int height)
      : width_(width),
        height_(height),
        pixels_(static_cast<std::size_t>(width * height * kChannels), 255) {
    if (stbtt_InitFont(&font_, reinterpret_cast<const unsigned char*>(font_file_.data()), 0) == 0)
      throw Error("the font DejaVu Sans is damaged");
  }

  void fill_line(int y, double left, double right, Ink ink, double opacity) {
    for (auto x = static_cast<int>(std::floor(left)); x < right; ++x)
      blend(x, y, ink, opacity * (std::min<double>(x + 1, right) - std::max<double>(x, left)));
  }

  void write(const Drawing::Label& label) {
    const float scale =
        stbtt_ScaleForMappingEmToPixels(&font_, static_cast<float>(label.size * kScale));
    const double room = label.width * kScale;
    std::vector<int> points = code_points(elide(printable(label.text), 400));
    const auto length = [&] {
      double sum = 0;
      for (const int point : points) sum += advance(point) * scale;
      return sum;
    };
    if (length() > room) points[points.size() / 2] = U'…';
    while (points.size() > 2 && length() > room)
      points.erase(points.begin() + std::ssize(points) / 2 + (points.size() % 2 == 0 ? -1 : 1));
    double x =
        label.x * kScale + (room - length()) * static_cast<double>(index_of(label.align)) / 2;
    const auto baseline = static_cast<int>((label.middle + label.size * 0.35) * kScale);
    for (const int point : points) {
      // Bold is the same letter twice, so that one font file is enough.
      for (int smear = 0; smear <= (label.is_bold ? 1 : 0); ++smear)
        draw_letter(point, scale, x + smear, baseline, label.ink);
      x += advance(point) * scale;
    }
  }

  std::string png() const {
    std::string bytes;
    const auto append = [](void* to, void* from, int size) {
      static_cast<std::string*>(to)->append(static_cast<char*>(from),
                                            static_cast<std::size_t>(size));
    };
    if (stbi_write_png_to_func(append, &bytes, width_, height_, kChannels, pixels_.data(), 0) == 0)
      throw Error("there is not enough memory for the picture");
    return bytes;
  }

 private:
  double advance(int point) const {
    int units = 0;
    stbtt_GetCodepointHMetrics(&font_, point, &units, nullptr);
    return units;
  }

  void draw_letter(int point, float scale, double x, int baseline, Ink ink) {
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    unsigned char* cover = stbtt_GetCodepointBitmapSubpixel(&font_, scale, scale,
                                                            static_cast<float>(x - std::floor(x)),
                                                            0, point, &width, &height, &left, &top);
    for (int i = 0; cover != nullptr && i < width * height; ++i)
      blend(static_cast<int>(x) + left + i % width, baseline + top + i / width, ink,
            cover[i] / 255.0);
    stbtt_FreeBitmap(cover, nullptr);
  }

  void blend(int x, int y, Ink ink, double opacity) {
    if (x < 0 || y < 0 || x >= width_ || y >= height_) return;
    for (int channel = 0; channel < kChannels; ++channel) {
      unsigned char& pixel =
          *(pixels_.data() + (std::ptrdiff_t{y} * width_ + x) * kChannels + channel);
      const double target = (kPaperInks[index_of(ink)] >> (16 - 8 * channel)) & 0xFF;
      pixel = static_cast<unsigned char>(std::lround(std::lerp(pixel, target, opacity)));
    }
  }

  int width_;
  int height_;
  std::vector<unsigned char> pixels_;
  std::string font_file_ = font_bytes();
  stbtt_fontinfo font_{};
};

int scaled(double size) {
  return static_cast<int>(std::lround(size * kScale));
}

}  // namespace

std::string png_of(const Drawing& drawing) {
  Raster raster(scaled(drawing.width), scaled(drawing.height));
  for (const Drawing::Box& box : drawing.boxes) {
    for (int y = scaled(box.y); y < scaled(box.y + box.height); ++y)
      raster.fill_line(y, box.x * kScale, (box.x + box.width) * kScale, box.ink, box.opacity);
  }
  for (const Drawing::Band& band : drawing.bands) {
    for (int y = scaled(band.top); y < scaled(band.bottom); ++y) {
      const auto eased = [&](int line) {
        const double down = (line / kScale - band.top) / (band.bottom - band.top);
        return down * down * (3 - 2 * down);
      };
      // A thin ribbon that crosses many pixels in one line is spread over them, or it would break
      // up.
      const double from = std::lerp(band.top_left, band.bottom_left, eased(y));
      const double to = std::lerp(band.top_left, band.bottom_left, eased(y + 1));
      const double thickness =
          std::lerp(band.top_right - band.top_left, band.bottom_right - band.bottom_left, eased(y));
      raster.fill_line(y, std::min(from, to) * kScale, (std::max(from, to) + thickness) * kScale,
                       band.ink, band.opacity * thickness / (thickness + std::abs(to - from)));
    }
  }
  for (const Drawing::Label& label : drawing.labels) raster.write(label);
  return raster.png();
}

}  // namespace warpsight
