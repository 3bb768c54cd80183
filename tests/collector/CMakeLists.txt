warpsight_test(spool_tests unit warpsight_test_main warpsight_workflow)

if(NOT WARPSIGHT_CAN_RECORD OR NOT CUPTI_LIBRARY)
  return()
endif()

# Programs to record, and stand-ins for NVIDIA's libraries under the real names.
set(rig "${CMAKE_CURRENT_BINARY_DIR}/rig")
add_library(fake_driver SHARED fake/driver.cpp)
add_library(fake_cupti MODULE fake/cupti.cpp)
add_library(fake_nvml MODULE fake/nvml.cpp)
add_library(fake_nfs MODULE fake/nfs.cpp)
add_library(marking MODULE library.cpp)
add_executable(recorded_target target.cpp)
add_executable(heat "${PROJECT_SOURCE_DIR}/examples/heat.cpp")
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti-fake)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
set_target_properties(recorded_target PROPERTIES OUTPUT_NAME target)
add_custom_target(collector_rig)
foreach(target fake_driver fake_cupti fake_nvml fake_nfs marking recorded_target heat)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE ${CUDA_HEADER_FOLDERS})
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${rig}" RUNTIME_OUTPUT_DIRECTORY "${rig}")
  add_dependencies(collector_rig ${target})
endforeach()
target_link_libraries(fake_cupti PRIVATE fake_driver)
target_link_libraries(recorded_target PRIVATE fake_driver)
file(MAKE_DIRECTORY "${rig}")
file(CREATE_LINK "${CUPTI_LIBRARY}" "${rig}/real-cupti" SYMBOLIC)

set(suites record crash repeats keeping)
# From 13.2, libcupti can call itself for ever when it finds no real driver.
if(CUPTI_VERSION LESS 130200)
  list(APPEND suites cuda)
else()
  message(WARNING "The CUDA tests are left out, since they need a libcupti before 13.2. Run "
                  "scripts/cuda-headers --wheels, and set WARPSIGHT_CUDA_ROOT to its nvidia/cu13.")
  set(without_fake WARPSIGHT_NO_FAKE_CUPTI=1)
endif()
# Python cannot load a library that is built with a sanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  list(APPEND suites python hooks torch)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME collector_${suite}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py")
  set_tests_properties(collector_${suite} PROPERTIES
    TIMEOUT 1500 ENVIRONMENT "WARPSIGHT_BUILD=${PROJECT_BINARY_DIR};${without_fake}")
endforeach()
