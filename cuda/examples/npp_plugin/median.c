/* A median filter from NVIDIA's NPP library, which removes specks and keeps edges:
 *
 *   {"type": "plugin", "file": "libmedian.so", "options": {"radius": 2}}
 */
#include <cuda_runtime_api.h>
#include <cupost/plugin.h>
#include <npp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  NppStreamContext npp;
  int radius;
  NppiSize size, padded_size, mask;
  Npp8u* padded; /* the input with its edges repeated, since the filter reads past them */
  size_t padded_pitch;
  Npp8u* scratch;
} Median;

static cudaError_t describe_gpu(NppStreamContext* npp) {
  struct cudaDeviceProp gpu;
  cudaError_t status = cudaGetDevice(&npp->nCudaDeviceId);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&gpu, npp->nCudaDeviceId);
  if (status != cudaSuccess) return status;
  npp->nMultiProcessorCount = gpu.multiProcessorCount;
  npp->nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  npp->nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  npp->nSharedMemPerBlock = gpu.sharedMemPerBlock;
  npp->nCudaDevAttrComputeCapabilityMajor = gpu.major;
  npp->nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  npp->nStreamFlags = cudaStreamNonBlocking;
  return cudaSuccess;
}

/* Null, or what went wrong. */
static const char* allocate(Median* median) {
  cudaError_t status = describe_gpu(&median->npp);
  if (status != cudaSuccess) return cudaGetErrorString(status);
  Npp32u scratch_size = 0;
  if (nppiFilterMedianGetBufferSize_8u_C4R_Ctx(median->size, median->mask, &scratch_size, median->npp) < 0) {
    return "NPP refuses this size";
  }
  status = cudaMallocPitch((void**)&median->padded, &median->padded_pitch,
                           4 * (size_t)median->padded_size.width, median->padded_size.height);
  if (status == cudaSuccess) status = cudaMalloc((void**)&median->scratch, scratch_size);
  return status == cudaSuccess ? NULL : cudaGetErrorString(status);
}

static void destroy(void* instance) {
  Median* median = instance;
  if (median == NULL) return;
  cudaFree(median->padded);
  cudaFree(median->scratch);
  free(median);
}

static int create(const CupostSetup* setup, void** instance, char error[CUPOST_ERROR_SIZE]) {
  const double wanted = setup->number(setup, "radius", 1);
  if (wanted < 1 || wanted > 7 || wanted != (int)wanted) {
    snprintf(error, CUPOST_ERROR_SIZE, "radius must be a whole number from 1 to 7");
    return 1;
  }
  const int radius = (int)wanted;
  const int width = (int)setup->width;
  const int height = (int)setup->height;
  const char* failure = "out of memory";
  Median* median = malloc(sizeof *median);
  if (median != NULL) {
    *median = (Median){.radius = radius,
                       .size = {width, height},
                       .padded_size = {width + 2 * radius, height + 2 * radius},
                       .mask = {2 * radius + 1, 2 * radius + 1}};
    failure = allocate(median);
  }
  if (failure != NULL) {
    snprintf(error, CUPOST_ERROR_SIZE, "%s", failure);
    destroy(median);
    return 1;
  }
  *instance = median;
  return 0;
}

static int process(void* instance, const CupostFrame* frame, char error[CUPOST_ERROR_SIZE]) {
  Median* median = instance;
  const int radius = median->radius;
  const int pitch = (int)frame->pitch;
  const int padded_pitch = (int)median->padded_pitch;
  median->npp.hStream = frame->stream;

  NppStatus status =
      nppiCopyReplicateBorder_8u_C4R_Ctx(frame->input, pitch, median->size, median->padded, padded_pitch,
                                         median->padded_size, radius, radius, median->npp);
  if (status >= NPP_SUCCESS) {
    const Npp8u* first_pixel = median->padded + radius * padded_pitch + radius * 4;
    status =
        nppiFilterMedian_8u_C4R_Ctx(first_pixel, padded_pitch, frame->output, pitch, median->size,
                                    median->mask, (NppiPoint){radius, radius}, median->scratch, median->npp);
  }
  if (status >= NPP_SUCCESS) return 0;
  snprintf(error, CUPOST_ERROR_SIZE, "NPP status %d", status);
  return 1;
}

const CupostPlugin* cupost_plugin(void) {
  static const CupostPlugin plugin = {.version = CUPOST_PLUGIN_VERSION,
                                      .format = CUPOST_FORMAT_RGBA8,
                                      .create = create,
                                      .process = process,
                                      .destroy = destroy};
  return &plugin;
}
