# How every target of the project is declared.

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, clones in different places share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE_PROGRAM}")
endif()
# A unit includes its sources by their full paths, which __FILE__ would put into the program.
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

function(warpsight_strict_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast
    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
    # Designated initialisers leave out the members that keep their defaults.
    -Wno-missing-field-initializers
    $<$<BOOL:${WARPSIGHT_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND WARPSIGHT_UNITY)
    # GCC takes a source that a unit includes for a header.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC bug 105651: false reports inside std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# Compiles the sources of each folder as one unit, or with a second argument all of them. Most of a
# file's time goes to parsing, instantiating and optimising templates that its neighbours use too.
# So names in an anonymous namespace must differ within a unit.
function(warpsight_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WARPSIGHT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH unit)
    cmake_path(GET unit FILENAME unit)
    if(ARGN)
      set(unit ${ARGN})
    endif()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${unit}")
  endforeach()
endfunction()

# A static library of all the sources under FOLDER but its main.cpp.
function(warpsight_library target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.h")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} ${ARGN})
  warpsight_strict_warnings(${target})
  warpsight_compile_together(${target})
endfunction()
