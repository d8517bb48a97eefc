// The CUDA driver, opened with dlopen so that the layer loads where there is none. Thread safe.
#pragma once

#include <cuda.h>

namespace cupost::gpu {

// cuda.h turns many of these names into versioned ones; members and symbols both follow it.
#define CUPOST_DRIVER_FUNCTIONS(X)           \
  X(cuArray3DCreate)                         \
  X(cuArrayDestroy)                          \
  X(cuCtxDestroy)                            \
  X(cuCtxPopCurrent)                         \
  X(cuCtxPushCurrent)                        \
  X(cuDestroyExternalMemory)                 \
  X(cuDestroyExternalSemaphore)              \
  X(cuDeviceGet)                             \
  X(cuDeviceGetAttribute)                    \
  X(cuDeviceGetCount)                        \
  X(cuDeviceGetName)                         \
  X(cuDeviceGetUuid)                         \
  X(cuDevicePrimaryCtxRelease)               \
  X(cuDevicePrimaryCtxRetain)                \
  X(cuEventCreate)                           \
  X(cuEventDestroy)                          \
  X(cuEventElapsedTime)                      \
  X(cuEventQuery)                            \
  X(cuEventRecord)                           \
  X(cuExternalMemoryGetMappedBuffer)         \
  X(cuExternalMemoryGetMappedMipmappedArray) \
  X(cuGetErrorName)                          \
  X(cuGetErrorString)                        \
  X(cuGraphAddKernelNode)                    \
  X(cuGraphCreate)                           \
  X(cuGraphDestroy)                          \
  X(cuGraphExecDestroy)                      \
  X(cuGraphExecKernelNodeSetParams)          \
  X(cuGraphInstantiateWithFlags)             \
  X(cuGraphLaunch)                           \
  X(cuGraphUpload)                           \
  X(cuImportExternalMemory)                  \
  X(cuImportExternalSemaphore)               \
  X(cuInit)                                  \
  X(cuLaunchKernel)                          \
  X(cuMemAddressFree)                        \
  X(cuMemAddressReserve)                     \
  X(cuMemAlloc)                              \
  X(cuMemCreate)                             \
  X(cuMemExportToShareableHandle)            \
  X(cuMemFree)                               \
  X(cuMemFreeHost)                           \
  X(cuMemGetAllocationGranularity)           \
  X(cuMemHostAlloc)                          \
  X(cuMemHostGetDevicePointer)               \
  X(cuMemHostRegister)                       \
  X(cuMemHostUnregister)                     \
  X(cuMemMap)                                \
  X(cuMemRelease)                            \
  X(cuMemSetAccess)                          \
  X(cuMemUnmap)                              \
  X(cuMemcpy2DAsync)                         \
  X(cuMemcpyDtoDAsync)                       \
  X(cuMemcpyDtoHAsync)                       \
  X(cuMemcpyHtoDAsync)                       \
  X(cuMemsetD8Async)                         \
  X(cuMipmappedArrayDestroy)                 \
  X(cuMipmappedArrayGetLevel)                \
  X(cuModuleGetFunction)                     \
  X(cuModuleLoadData)                        \
  X(cuModuleUnload)                          \
  X(cuSignalExternalSemaphoresAsync)         \
  X(cuStreamCreate)                          \
  X(cuStreamDestroy)                         \
  X(cuStreamQuery)                           \
  X(cuStreamSynchronize)                     \
  X(cuStreamWaitEvent)                       \
  X(cuStreamWaitValue32)                     \
  X(cuStreamWriteValue32)                    \
  X(cuSurfObjectCreate)                      \
  X(cuSurfObjectDestroy)                     \
  X(cuThreadExchangeStreamCaptureMode)       \
  X(cuWaitExternalSemaphoresAsync)

struct Driver {
#define CUPOST_MEMBER(name) decltype(&::name) name = nullptr;
  CUPOST_DRIVER_FUNCTIONS(CUPOST_MEMBER)
#undef CUPOST_MEMBER
  /// The one form that every toolkit's driver has.
  CUresult (*cuCtxCreate_v2)(CUcontext*, unsigned, CUdevice) = nullptr;
  int version = 0;  ///< such as 13000
};

/// Opens and initialises the driver at the first call. Throws an Error that says what to do if it is
/// missing or too old.
const Driver& driver();

/// Throws an Error such as "loading the kernels: out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
void check(CUresult result, const char* doing);

}  // namespace cupost::gpu
