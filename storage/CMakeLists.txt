warpsight_library(warpsight_model model PUBLIC Threads::Threads)
target_include_directories(warpsight_model SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")

warpsight_library(warpsight_sqlite sqlite PUBLIC warpsight_model SQLite::SQLite3)

warpsight_library(warpsight_import import
  PUBLIC warpsight_model
  PRIVATE warpsight_sqlite fmt::fmt LibArchive::LibArchive nlohmann_json::nlohmann_json
          PkgConfig::ISAL PkgConfig::RE2 PkgConfig::ZSTD simdjson::simdjson)

warpsight_library(warpsight_export export PUBLIC warpsight_model)

warpsight_library(warpsight_db db PUBLIC warpsight_model PRIVATE warpsight_sqlite)
