#pragma once

class QMainWindow;

namespace warpsight {

// Lists what the mouse does, and every shortcut in the window's menus.
void show_keys_sheet(QMainWindow& window);

}  // namespace warpsight
