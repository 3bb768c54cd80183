warpsight_library(warpsight_report . PUBLIC warpsight_analysis nlohmann_json::nlohmann_json)
target_include_directories(warpsight_report SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
