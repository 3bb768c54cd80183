#pragma once

#include <QStringList>
#include <string>
#include <string_view>

class QWidget;

namespace warpsight {

std::string native_path(const QString& path);
// A run's label as a part of a file's name.
QString file_name_for(std::string_view label);

// The application's window, even while another has the focus.
QWidget* dialog_parent();
// `formats` are such as "PNG picture (*.png)". A name with no ending gets that of the chosen one.
// The user confirms a file that exists. Empty if the user cancels.
QString ask_where_to_save(const QString& title, const QString& name, const QStringList& formats);

}  // namespace warpsight
