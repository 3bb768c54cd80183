warpsight_library(warpsight_report .
  PUBLIC warpsight_analysis nlohmann_json::nlohmann_json PRIVATE "${CAIRO_LIBRARY}")
target_include_directories(warpsight_report SYSTEM PRIVATE "${CAIRO_INCLUDE_DIR}")
