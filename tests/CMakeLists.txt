find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

find_package(Python3 REQUIRED)

add_library(warpsight_test_support STATIC support/files.cpp support/simulator.cpp support/traces.cpp)
target_link_libraries(warpsight_test_support PUBLIC warpsight_export warpsight_import GTest::gmock rapidcheck)
# Only this file depends on where the repository is, so the others stay in the compiler cache.
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests are quick to run and slow to compile, so they are not optimised.
target_compile_options(warpsight_test_support PUBLIC -O0)
warpsight_compile_together(warpsight_test_support)

add_library(warpsight_test_main STATIC support/main.cpp)
target_link_libraries(warpsight_test_main PUBLIC warpsight_test_support)

# One program of all the sources under FOLDERS, which is started through `launcher` if that is set.
function(warpsight_test target folders)
  list(TRANSFORM folders APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PRIVATE warpsight_test_support ${ARGN})
  warpsight_compile_together(${target} tests)
  add_test(NAME ${target} COMMAND ${launcher} $<TARGET_FILE:${target}> --gtest_brief=1)
  set_tests_properties(${target} PROPERTIES TIMEOUT 900)
endfunction()

warpsight_test(storage_tests "base;storage" warpsight_test_main warpsight_document warpsight_export
  warpsight_sqlite fmt::fmt LibArchive::LibArchive PkgConfig::ISAL PkgConfig::ZSTD)
warpsight_test(analysis_tests analysis warpsight_test_main warpsight_report)
warpsight_test(app_tests "report;app/engine;app/cli" warpsight_test_main warpsight_cli
  warpsight_sqlite nlohmann_json::nlohmann_json)

add_subdirectory(collector)

add_test(NAME layers COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py")
add_test(NAME sample_is_current
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/make_sample.py" --check)

add_executable(simdjson_floor bench/simdjson_floor.cpp)
target_link_libraries(simdjson_floor PRIVATE simdjson::simdjson)

# These run the built program from outside.
file(GLOB scripts CONFIGURE_DEPENDS program/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B "${script}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "WARPSIGHT=$<TARGET_FILE:warpsight>")
endforeach()

if(WARPSIGHT_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  find_program(XVFB_RUN xvfb-run)
  if(XVFB_RUN)
    set(launcher "${XVFB_RUN}" --auto-servernum "--server-args=-screen 0 1920x1080x24 -noreset"
        "${CMAKE_COMMAND}" -E env QT_QPA_PLATFORM=xcb QT_SCALE_FACTOR=1)
  endif()
  add_library(warpsight_gui_drivers STATIC support/gui/driver.cpp support/gui/table_driver.cpp)
  target_link_libraries(warpsight_gui_drivers PUBLIC warpsight_test_support warpsight_gui Qt6::Test)
  warpsight_compile_together(warpsight_gui_drivers)
  warpsight_test(gui_tests "views;app/gui" warpsight_gui_drivers)
  target_sources(gui_tests PRIVATE support/gui/main.cpp)
  add_dependencies(gui_tests warpsight warpsight-gui)
  if(TARGET collector_rig)
    add_dependencies(gui_tests collector_rig)
  endif()

  add_executable(frame_bench
    bench/frames/main.cpp bench/frames/first_picture.cpp bench/frames/memory_frames.cpp
    bench/frames/shapes.cpp)
  target_link_libraries(frame_bench PRIVATE warpsight_views warpsight_engine)
  add_dependencies(frame_bench warpsight warpsight-gui)
  warpsight_strict_warnings(frame_bench)
  warpsight_compile_together(frame_bench)
  add_executable(page_bench bench/pages.cpp)
  target_link_libraries(page_bench PRIVATE warpsight_gui_drivers)
  add_executable(slider_bench bench/slider.cpp)
  target_link_libraries(slider_bench PRIVATE warpsight_gui_drivers)
  add_executable(table_bench bench/tables.cpp)
  target_link_libraries(table_bench PRIVATE warpsight_gui_drivers)
endif()
