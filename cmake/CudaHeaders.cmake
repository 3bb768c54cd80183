# Finds the headers of CUPTI, NVTX and the CUDA driver, from version 12 on: in a toolkit, or where
# scripts/cuda-headers has put those of NVIDIA's wheels. Nothing is linked against CUDA.
#
# Sets WARPSIGHT_CAN_RECORD, CUDA_HEADER_FOLDERS, CUPTI_VERSION, and CUPTI_LIBRARY beside them.

set(cache "$ENV{XDG_CACHE_HOME}")
if(NOT cache)
  set(cache "$ENV{HOME}/.cache")
endif()
set(WARPSIGHT_CUDA_ROOT "" CACHE PATH "The CUDA toolkit whose headers the collector is built with")
set(roots "${WARPSIGHT_CUDA_ROOT}")
if(NOT roots)
  set(roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda
      "${cache}/warpsight/cuda/nvidia/cu13")
  # pip has installed those wheels for the build.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE wheels)
  list(APPEND roots ${wheels})
endif()

foreach(root IN LISTS roots)
  foreach(cupti "${root}" "${root}/extras/CUPTI")
    if(CUDA_HEADER_FOLDERS OR NOT EXISTS "${cupti}/include/cupti_version.h"
       OR NOT EXISTS "${root}/include/nvtx3/nvToolsExt.h" OR NOT EXISTS "${root}/include/cuda.h")
      continue()
    endif()
    file(STRINGS "${cupti}/include/cupti_version.h" version REGEX "^#define CUPTI_API_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${version}")
    if(version GREATER_EQUAL 18)
      set(CUDA_HEADER_FOLDERS "${root}/include" "${cupti}/include")
      set(CUPTI_VERSION ${version})
      file(GLOB libraries "${cupti}/lib64/libcupti.so.1[23]" "${cupti}/lib/libcupti.so.1[23]")
      list(POP_FRONT libraries CUPTI_LIBRARY)
    endif()
  endforeach()
endforeach()

if(CUDA_HEADER_FOLDERS)
  set(WARPSIGHT_CAN_RECORD ON)
else()
  message(WARNING "This build cannot record: the CUPTI and NVTX headers are missing. "
                  "scripts/cuda-headers gets them.")
endif()
