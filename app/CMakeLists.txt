warpsight_library(warpsight_engine engine
  PUBLIC warpsight_document warpsight_import warpsight_record warpsight_report
  PRIVATE warpsight_export warpsight_sqlite PkgConfig::ISAL)

# Results that a file stores count only for a program that was built from the same rules.
file(GLOB_RECURSE rules CONFIGURE_DEPENDS ../analysis/*.cpp ../analysis/*.h ../base/*.cpp
  ../base/*.h ../storage/model/*.cpp ../storage/model/*.h engine/stored_results.cpp)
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
  # CLI11 takes most of a minute to optimise, for code that runs once.
  COMPILE_OPTIONS -O0)
add_executable(warpsight cli/main.cpp)
target_link_libraries(warpsight PRIVATE warpsight_cli)
warpsight_strict_warnings(warpsight)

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
