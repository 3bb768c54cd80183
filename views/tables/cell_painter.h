#pragma once

class QTreeView;

namespace warpsight {

inline constexpr int kCellPadding = 8;

// Makes `view` draw the swatches and bars that its model gives by TableModel's roles.
void use_table_look(QTreeView* view);

}  // namespace warpsight
