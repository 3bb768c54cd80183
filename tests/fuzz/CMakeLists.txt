# The targets are an ordinary library, so that every build of the tests keeps them compiling.
add_library(warpsight_fuzz_targets STATIC targets.cpp)
target_link_libraries(warpsight_fuzz_targets PUBLIC warpsight_engine)

if(WARPSIGHT_FUZZER)
  add_executable(warpsight-fuzzer main.cpp mutate_database.cpp)
  target_link_libraries(warpsight-fuzzer PRIVATE warpsight_fuzz_targets warpsight_sqlite)
  target_link_options(warpsight-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
