#pragma once

class QWidget;

// The window's place and its dividers, kept in the user's settings from one start to the next.
namespace warpsight {

// Puts back each divider that the user has ever dragged, and from now on notes every drag.
void remember_dividers(QWidget& window);
void save_geometry(const QWidget& window);
// Returns false if none was saved.
bool restore_geometry(QWidget& window);

}  // namespace warpsight
