warpsight_library(warpsight_engine engine
  PUBLIC warpsight_document warpsight_import warpsight_record warpsight_report
  PRIVATE warpsight_export warpsight_sqlite PkgConfig::ISAL PkgConfig::ZSTD)
target_include_directories(warpsight_engine SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")

# Results that a file stores count only for a program that was built from the same rules.
file(GLOB_RECURSE rules CONFIGURE_DEPENDS ../analysis/*.cpp ../analysis/*.h ../base/*.cpp
  ../base/*.h ../storage/model/*.cpp ../storage/model/*.h engine/stored_results.cpp
  engine/overview_json.cpp engine/digest/digest_fields.h)
list(JOIN rules "\n" rule_list)
file(CONFIGURE OUTPUT rules.txt CONTENT "${rule_list}\n" @ONLY)
add_custom_command(OUTPUT rules_digest.cpp
  COMMAND "${CMAKE_COMMAND}" -DLIST=rules.txt -DOUTPUT=rules_digest.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/RulesDigest.cmake"
  DEPENDS ${rules} "${CMAKE_CURRENT_BINARY_DIR}/rules.txt")
target_sources(warpsight_engine PRIVATE rules_digest.cpp)

warpsight_library(warpsight_cli cli PUBLIC warpsight_engine PRIVATE CLI11::CLI11)
set_source_files_properties(cli/options.cpp cli/reference.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSIGHT_VERSION="${PROJECT_VERSION}"
  # CLI11 takes most of a minute to optimise in full, for code that runs once. With -O0, the linker
  # would give the whole program these units' slow copies of the functions of std::string.
  COMPILE_OPTIONS -O1)
add_executable(warpsight cli/main.cpp)
target_link_libraries(warpsight PRIVATE warpsight_cli)
warpsight_strict_warnings(warpsight)

# The wheel's engine, which its Python module and its command share. The tests build it for the linters.
if(SKBUILD OR WARPSIGHT_TESTS)
  add_library(warpsight_library SHARED python/block_recorder.cpp python/call.cpp python/interface.cpp)
  target_link_libraries(warpsight_library PRIVATE warpsight_cli)
  target_link_options(warpsight_library PRIVATE LINKER:-z,now
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map")
  warpsight_compile_together(warpsight_library)
  add_executable(warpsight_command python/main.cpp)
  target_include_directories(warpsight_command PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(warpsight_command PRIVATE warpsight_library)
  set_target_properties(warpsight_library warpsight_command PROPERTIES
    OUTPUT_NAME warpsight INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY python RUNTIME_OUTPUT_DIRECTORY python)
  warpsight_strict_warnings(warpsight_library)
  warpsight_strict_warnings(warpsight_command)
endif()

if(WARPSIGHT_GUI)
  warpsight_library(warpsight_gui gui PUBLIC warpsight_views warpsight_engine)
  set_target_properties(warpsight_gui PROPERTIES AUTOMOC ON)
  qt_add_resources(warpsight_gui resources PREFIX / BASE ../resources
    FILES ../resources/samples/recorded-before.json.gz ../resources/samples/recorded-after.json.gz
      ../resources/samples/recorded-gpu.json.gz ../resources/warpsight.png)
  add_executable(warpsight-gui gui/main.cpp)
  target_compile_definitions(warpsight-gui PRIVATE WARPSIGHT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(warpsight-gui PRIVATE warpsight_gui)
  warpsight_strict_warnings(warpsight-gui)
endif()
