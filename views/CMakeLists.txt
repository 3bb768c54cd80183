warpsight_library(warpsight_views .
  PUBLIC warpsight_report Qt6::Widgets
  PRIVATE Qt6::OpenGL Qt6::OpenGLWidgets PkgConfig::IMGUI)
set_target_properties(warpsight_views PROPERTIES AUTOMOC ON)
