#pragma once

#include <QLoggingCategory>

namespace warpsight {

// Tells a benchmark that the window has got so far. It prints only with
// QT_LOGGING_RULES=warpsight.milestone.debug=true.
inline void log_milestone(const char* name) {
  static const QLoggingCategory category("warpsight.milestone", QtInfoMsg);
  qCDebug(category, "milestone: %s", name);
}

}  // namespace warpsight
