#include "report/charts/palette.h"

#include <cmath>
#include <utility>

#include "analysis/names/kernel_classes.h"
#include "base/text.h"

namespace warpsight {
namespace {

constexpr Palette kDarkPalette = {.is_dark = true,
                                  .canvas = 0xff1b1e24,
                                  .panel = 0xff22262e,
                                  .raised = 0xff303642,
                                  .line = 0xff343a46,
                                  .text = 0xffdfe3ea,
                                  .quiet = 0xff939cab,
                                  .accent = 0xff3b70ba,
                                  .selection = 0xff2a4671,
                                  .link = 0xff8ab4f0,
                                  .faster = 0xff5cc6ee,
                                  .slower = 0xfff5a05a,
                                  .warning_fill = 0xff3a3122,
                                  .gpu = 0xff56b894,
                                  .host = 0xff6a9bdc};
constexpr Palette kLightPalette = {.is_dark = false,
                                   .canvas = 0xffffffff,
                                   .panel = 0xfff3f4f7,
                                   .raised = 0xffe2e5eb,
                                   .line = 0xffd5d9e0,
                                   .text = 0xff1c212a,
                                   .quiet = 0xff5f6878,
                                   .accent = 0xff2f66b5,
                                   .selection = 0xffcfe0f8,
                                   .link = 0xff2159ad,
                                   .faster = 0xff0a72a8,
                                   .slower = 0xffb4540a,
                                   .warning_fill = 0xfffdf1dc,
                                   .gpu = 0xff3aa57d,
                                   .host = 0xff5b8fd6};

// None is the blue of the host or the orange of waiting.
constexpr std::pair<std::string_view, Colour> kClassColours[] = {
    {kMatrixMultiply, 0xff4fb885},  // Green.
    {kAttention, 0xffe884ad},       // Pink.
    {kConvolution, 0xff3fbfc9},     // Teal.
    {kElementwise, 0xffa9cf6b},     // Lime.
    {kNormalisation, 0xffe2df86},   // Pale yellow.
    {kReduction, 0xff9fe0d0},       // Mint.
    {kLayout, 0xffbfa98a},          // Tan.
    {kOptimizer, 0xffe0b3dd},       // Mauve.
    {kOtherKernels, 0xff8fab9b},    // Grey-green.
    {kCopies, kCopyColour},        {kCommunication, kCommunicationColour}};

// Picks by a hash that is the same on every machine, which std::hash is not.
template <class T, std::size_t Count>
T picked_by(std::string_view name, const T (&choices)[Count]) {
  std::uint64_t hash = 0;
  for (const char c : name.substr(0, 200)) hash = hash * 31 + static_cast<unsigned char>(c);
  return choices[hash % Count];
}

double channel_of(Colour colour, int shift) {
  return colour >> shift & 0xffU;
}

}  // namespace

const Palette& palette_for(bool dark) {
  return dark ? kDarkPalette : kLightPalette;
}

Colour class_colour(std::string_view of_class) {
  for (const auto& [known, colour] : kClassColours) {
    if (known == of_class) return colour;
  }
  return picked_by(of_class, {0xffe57373, 0xffa3a845, 0xffd673d0, 0xff74d66f, 0xfff0b9a8,
                              0xffb98591, 0xffa8dcec});
}

Colour kernel_colour(std::string_view of_class, std::string_view name) {
  return mixed(class_colour(of_class), 0xffffffff, picked_by(name, {0.0, 0.08, 0.16}));
}

Colour event_colour(Kind kind, std::string_view name) {
  switch (kind) {
    case Kind::Kernel:
      return kernel_colour(kernel_class(name, kind), name);
    case Kind::Memcpy:
    case Kind::Memset:
      return kCopyColour;
    case Kind::Api:
      return contains(name, "Synchronize") ? kWaitingColour : 0xff8fb7d9;
    case Kind::Sync:
      return kWaitingColour;
    case Kind::Range:
    case Kind::GpuRange:
      return picked_by(name, {0xff4d5a72, 0xff56657f});
    case Kind::Python:
      return picked_by(name, {0xff8d9ab8, 0xff9aa5bf, 0xff8492ad});
    case Kind::Overhead:
      return 0xffa39a94;
    default:
      return picked_by(name, {0xff6a9bdc, 0xff5f8fdb, 0xff76a9dc, 0xff5c94cf});
  }
}

Colour module_colour(std::size_t number) {
  constexpr Colour kHues[] = {0xff8d9ab8, 0xffb99aae, 0xff8fb5a3, 0xffbfb08a,
                              0xff86b0bd, 0xffa89ac4, 0xffa9b88c};
  return kHues[number % std::size(kHues)];
}

Colour memory_colour(std::size_t number) {
  constexpr Colour kHues[] = {0xff5b9bd5, 0xffb08aea, 0xffc9a27e, 0xffe3b04f, 0xff5fbf9a,
                              0xffd97fa8, 0xff7fc6dc, 0xffa5be62, 0xff8486d8, 0xffd9897a};
  return kHues[number % std::size(kHues)];
}

Colour text_colour_on(Colour fill) {
  const double grey =
      (channel_of(fill, 16) * 11 + channel_of(fill, 8) * 16 + channel_of(fill, 0) * 5) / 32;
  return grey > 120 ? 0xff10141a : 0xffeef1f6;
}

Colour mixed(Colour from, Colour to, double share) {
  Colour result = 0;
  for (const int shift : {0, 8, 16, 24}) {
    const double value = std::lerp(channel_of(from, shift), channel_of(to, shift), share);
    result |= static_cast<Colour>(std::lround(value)) << shift;
  }
  return result;
}

}  // namespace warpsight
