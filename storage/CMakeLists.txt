warpsight_library(warpsight_model model PUBLIC warpsight_base)
target_include_directories(warpsight_model SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")

warpsight_library(warpsight_build build PUBLIC warpsight_model)

warpsight_library(warpsight_sqlite sqlite PUBLIC warpsight_base SQLite::SQLite3)

warpsight_library(warpsight_import import
  PUBLIC warpsight_build
  PRIVATE warpsight_sqlite LibArchive::LibArchive nlohmann_json::nlohmann_json
          PkgConfig::ICU PkgConfig::ISAL PkgConfig::RE2 PkgConfig::ZSTD simdjson::simdjson)
target_include_directories(warpsight_import SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")

warpsight_library(warpsight_export export PUBLIC warpsight_model)

warpsight_library(warpsight_document document PUBLIC warpsight_build PRIVATE warpsight_sqlite)
