# The libraries, all from the distribution. scripts/setup lists the packages that hold them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost QUIET CONFIG)
if(NOT Boost_FOUND)
  find_package(Boost REQUIRED)  # Its headers alone are enough, and they come with no config file.
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
  # Keeps fmt::format in fmt/core.h, which older releases compile much faster than fmt/format.h.
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
# storage/import/chrome/token_index.cpp calls simdjson's first stage, which is no public interface.
# The tests run on Debian 12's 3.0, and `packaging/check server` tries the tarball's 4.6.
if(simdjson_VERSION VERSION_LESS 3.0 OR simdjson_VERSION VERSION_GREATER_EQUAL 4.7)
  message(FATAL_ERROR "simdjson ${simdjson_VERSION} is not tested: Warpsight needs 3.0 to 4.6. To "
    "allow another release, widen the range in cmake/Dependencies.cmake and run scripts/test.")
endif()
find_package(SQLite3 3.37 REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# Through pkg-config, cairo would need the development files of all that it links, X11 among them.
find_path(CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo REQUIRED)
find_library(CAIRO_LIBRARY cairo REQUIRED)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

if(WARPSIGHT_GUI)
  find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets OpenGL OpenGLWidgets)
  pkg_check_modules(IMGUI REQUIRED IMPORTED_TARGET imgui)
endif()
