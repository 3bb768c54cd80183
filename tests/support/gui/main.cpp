#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

#include <gtest/gtest.h>

#include "views/common/theme.h"

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=1", 0);
  testing::InitGoogleTest(&argc, argv);
  // The tests, and the programs that they start, must not touch the user's settings.
  const QTemporaryDir settings;
  qputenv("XDG_CONFIG_HOME", settings.path().toLocal8Bit());
  const QApplication application(argc, argv);
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  QApplication::setOrganizationName("warpsight-tests");
  warpsight::apply_theme(true);
  return RUN_ALL_TESTS();
}
