#pragma once

class QMainWindow;
class QWidget;

namespace warpsight {

class Documents;
class Exports;
class FindBox;
class PageStack;
class Workspace;

// What the menus act on. All of it lives as long as the window.
struct MenuTargets {
  QMainWindow& window;
  Workspace& workspace;
  Documents& documents;
  Exports& exports;
  PageStack& pages;
  FindBox& find_box;
  QWidget& banner;
};

// Fills the menu bar. Every key of the window belongs to an entry there.
void add_menus(const MenuTargets& app);
// Timeline, Select and Marks, which act on the timeline of whichever page is on show.
void add_timeline_menus(const MenuTargets& app);

}  // namespace warpsight
