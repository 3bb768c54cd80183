#pragma once

#include <array>

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include "collector/inject/cupti_library.h"
#include "collector/inject/stream.h"

namespace warpsight::inject {

// Calls that do no work, and that frameworks make several times for each launch.
inline constexpr std::array<CUpti_CallbackId, 5> kNoisyRuntimeCalls = {
    CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, CUPTI_RUNTIME_TRACE_CBID_cudaSetDevice_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaGetDeviceCount_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020};
inline constexpr std::array<CUpti_CallbackId, 9> kNoisyDriverCalls = {
    CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent,
    CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice,
    CUPTI_DRIVER_TRACE_CBID_cuDeviceGetAttribute,
    CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
    CUPTI_DRIVER_TRACE_CBID_cuGetProcAddress,
    CUPTI_DRIVER_TRACE_CBID_cuGetProcAddress_v2,
    CUPTI_DRIVER_TRACE_CBID_cuKernelGetAttribute,
    CUPTI_DRIVER_TRACE_CBID_cuPointerGetAttribute,
    719};  // cuKernelGetName, which the headers of CUDA 12.0 lack.

// Writes one of CUPTI's activity records as one of ours, unless it is of no use.
void translate(const Cupti& cupti, const CUpti_Activity& activity, Stream& stream);

}  // namespace warpsight::inject
