#pragma once

#include <QBoxLayout>
#include <QWidget>
#include <functional>
#include <string>
#include <vector>

#include "report/tables/columns.h"

// The parts that the Overview page is laid out from.
namespace warpsight {

// Adds a titled card to `parent`, and gives the layout for its content.
QVBoxLayout* add_card(QBoxLayout* parent, const QString& title);

// Adds a row that becomes a column when the page is narrow.
QBoxLayout* add_pair(QBoxLayout* parent);

// Adds a table as tall as its first dozen rows. A click or Enter calls `on_row`, if there is one.
// The columns of `bar_keys` have a bar in each cell.
void add_table(QBoxLayout* parent, const char* name, Grid grid,
               const std::function<void(std::size_t row)>& on_row = {},
               std::vector<std::string> bar_keys = {},
               std::function<QRgb(std::size_t row)> swatch = {});

}  // namespace warpsight
