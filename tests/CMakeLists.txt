find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(warpsight_test_support STATIC support/files.cpp support/main.cpp)
target_link_libraries(warpsight_test_support PUBLIC warpsight_import GTest::gmock rapidcheck)
target_compile_definitions(warpsight_test_support
  PRIVATE WARPSIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests are quick to run and slow to compile, so they are not optimised.
target_compile_options(warpsight_test_support PUBLIC $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# One program of all the sources under FOLDER.
function(warpsight_test target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PRIVATE warpsight_test_support ${ARGN})
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
endfunction()

warpsight_test(storage_tests storage
  warpsight_sqlite fmt::fmt LibArchive::LibArchive PkgConfig::ISAL PkgConfig::ZSTD)
warpsight_test(analysis_tests analysis warpsight_analysis)
