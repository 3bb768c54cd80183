#include <algorithm>

#include "views/common/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;
constexpr double kMargin = 10;

void write_caption(Layer& layer, QRectF area, const QString& name, const QString& note,
                   TextStyle style) {
  area.setLeft(layer.write(area, name, theme().text, style) + 7);
  layer.write(area.translated(0, 1), note, theme().quiet, TextStyle::Small);
}

// Takes the room for it from the right of `area`.
void write_at_right(Layer& layer, QRectF& area, const QString& text, TextStyle style) {
  const double width = text_width(text, style) + 1;
  layer.write({area.right() - width, area.top(), width, area.height()}, text, theme().link, style);
  area.setRight(area.right() - width - 4);
}

void lay_out_group(const TimelineState& state, const Row& row, Layer& layer) {
  QRectF area(0, state.y_of(row), state.size.width(), row.height);
  layer.boxes.push_back({area, with_alpha(theme().raised, 190)});
  area.adjust(kMargin, 0, -kMargin, 0);
  if (row.can_toggle) {
    layer.write(area, row.is_open ? "▾" : "▸", theme().quiet, TextStyle::Bold);
    area.setLeft(area.left() + 13);
  }
  write_caption(layer, area, row.name, row.note, TextStyle::Bold);
}

}  // namespace

void lay_out_name(const TimelineState& state, const Row& row, Layer& layer) {
  if (row.is_group()) return lay_out_group(state, row, layer);
  const double top = state.y_of(row);
  const bool is_hovered = state.hovered_name && &state.rows[*state.hovered_name] == &row;
  if (is_hovered)
    layer.boxes.push_back(
        {{0, top, TimelineState::kGutter, row.height}, with_alpha(theme().raised, 120)});
  layer.boxes.push_back(
      {{0, top + row.height - 1, state.size.width(), 1}, with_alpha(theme().line, 140)});
  // The name of a tall track stays in view while the track does.
  const double y = std::min(std::max(top, layer.clip.top()), top + row.height - row.least_height);
  QRectF area(kMargin, y, TimelineState::kGutter - kMargin - 6, Row::kPlainHeight);
  const bool tells_of_folding = row.is_folded && row.shown_lanes() > 1;
  if (row.height >= Row::kPlainHeight + 12) {
    layer.write(area.translated(0, 16),
                tells_of_folding ? "libraries folded · L to show" : row.second_line, theme().quiet,
                TextStyle::Small);
  }
  if (row.pin > 0 || (is_hovered && !state.stack.is_pair))
    write_at_right(layer, area, row.pin > 0 ? "★" : "☆", TextStyle::Normal);
  if (row.lanes() > row.shown_lanes()) {
    write_at_right(layer, area, QString("+%1 ▾").arg(row.lanes() - row.shown_lanes()),
                   TextStyle::Small);
  } else if (row.can_toggle && is_hovered) {
    write_at_right(layer, area, "▴", TextStyle::Small);
  }
  // Away from its group, a row must say whose it is.
  write_caption(layer, area, row.name, row.pin > 0 ? state.rows[row.group].name : row.note,
                TextStyle::Normal);
}

}  // namespace warpsight
