warpsight_library(warpsight_spool read
  PUBLIC warpsight_build
  PRIVATE warpsight_analysis warpsight_import)

warpsight_library(warpsight_record record
  PUBLIC warpsight_spool
  PRIVATE warpsight_import ${CMAKE_DL_LIBS})
target_compile_definitions(warpsight_record PRIVATE
  WARPSIGHT_VERSION="${PROJECT_VERSION}" WARPSIGHT_CAN_RECORD=$<BOOL:${WARPSIGHT_CAN_RECORD}>)

if(NOT WARPSIGHT_CAN_RECORD)
  return()
endif()

# The programs look for these parts in ../lib/warpsight, in the build as in an installation.
set(parts "${PROJECT_BINARY_DIR}/lib/warpsight")

# A part of all the sources in FOLDER that needs no library but libc.
function(warpsight_collector_part target folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE ${CUDA_HEADER_FOLDERS} ${ICU_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY "${parts}" RUNTIME_OUTPUT_DIRECTORY "${parts}")
  warpsight_strict_warnings(${target})
  add_dependencies(warpsight_record ${target})
endfunction()

add_library(warpsight_inject MODULE)
warpsight_collector_part(warpsight_inject inject)
# It declares NVTX's payloads itself, since older headers lack them, so the types' names differ.
target_compile_options(warpsight_inject PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
# NVTX closes a library that declines, but our handlers for forks and threads must stay.
target_link_options(warpsight_inject PRIVATE LINKER:-z,nodelete LINKER:-z,now
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map")

# Every process of a recorded program loads this, also one in a container with an older libc. So it
# is not linked against ours, which would tie its symbols to our versions.
add_library(warpsight_preload MODULE)
warpsight_collector_part(warpsight_preload preload)
target_compile_options(warpsight_preload PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
target_link_options(warpsight_preload PRIVATE -nostdlib -fno-sanitize=all)
target_link_libraries(warpsight_preload PRIVATE -Wl,--no-as-needed -l:libdl.so.2 -Wl,--as-needed)

# Python loads this before PyTorch, and only for --memory.
add_library(warpsight_allocator MODULE)
warpsight_collector_part(warpsight_allocator allocator)

add_executable(warpsight-probe)
warpsight_collector_part(warpsight-probe probe)

file(GLOB hooks CONFIGURE_DEPENDS inject/python/*.py)
file(MAKE_DIRECTORY "${parts}/python")
foreach(hook IN LISTS hooks)
  configure_file("${hook}" "${parts}/python/" COPYONLY)
endforeach()

install(TARGETS warpsight_inject warpsight_preload warpsight_allocator warpsight-probe
  LIBRARY DESTINATION lib/warpsight RUNTIME DESTINATION lib/warpsight)
install(FILES ${hooks} DESTINATION lib/warpsight/python)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/examples" DESTINATION share/warpsight
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
