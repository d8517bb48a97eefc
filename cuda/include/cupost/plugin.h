/* The interface of a cupost plugin: a shared library that exports cupost_plugin(). C99 or C++; it needs
 * neither CUDA's headers nor a library to link. Find it with `pkg-config --cflags cupost`.
 *
 * A plugin runs inside the application and is trusted like any of its code. No C++ exception may leave it.
 *
 * Versions: structures only ever grow at their ends, and then CUPOST_PLUGIN_VERSION rises. cupost loads
 * plugins of its own version and of every earlier one. */
#ifndef CUPOST_PLUGIN_H
#define CUPOST_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUPOST_PLUGIN_VERSION 2

/* Red, green, blue and alpha, in that order, as the image stores them. */
#define CUPOST_FORMAT_RGBA8 1   /* 4 bytes a pixel */
#define CUPOST_FORMAT_RGBA32F 2 /* 16 bytes a pixel; 1.0 is white, and values are not clamped */

#define CUPOST_COLOR_SPACE_SRGB 0
#define CUPOST_COLOR_SPACE_HDR10 1
#define CUPOST_COLOR_SPACE_SCRGB 2

/* The plugin also takes host pointers, and so runs on the cpu route. */
#define CUPOST_PLUGIN_RUNS_ON_HOST 1u
/* It wants CupostFrame::depth, which implies "depth": "auto". Since version 2. */
#define CUPOST_PLUGIN_READS_DEPTH 2u

/* The size of a buffer for an error's text, with its zero. */
#define CUPOST_ERROR_SIZE 512

/* Both cudaStream_t and CUstream point to this. */
struct CUstream_st;

/* It and all that it points to are valid during create() alone. */
typedef struct CupostSetup {
  uint32_t width, height;
  uint32_t format;      /* the CUPOST_FORMAT that the plugin asked for */
  uint32_t color_space; /* a CUPOST_COLOR_SPACE */
  uint32_t on_host;     /* 1 on the cpu route */
  const char* file;     /* the plugin's own path, for finding files beside it */
  const char* options;  /* the config's "options", as the text of a JSON object */

  /* An option's value, or `absent`. True and false count as 1 and 0. An option of another type gives
   * `absent`, and cupost then refuses the config with a message that names it. */
  double (*number)(const struct CupostSetup* setup, const char* name, double absent);
  const char* (*text)(const struct CupostSetup* setup, const char* name, const char* absent);
} CupostSetup;

typedef struct CupostFrame {
  /* Queue all work on it and do not wait: the frame may not have been rendered yet. Null on the host. */
  struct CUstream_st* stream;
  /* They never overlap, and are the same in every frame of an instance. Write every pixel of the output. */
  const void* input;
  void* output;
  /* Bytes from row to row in both. It and, on the GPU, the pointers are multiples of 512, which suits NPP
   * and pitched 2D textures at any width. */
  size_t pitch;
  uint32_t width, height;
  uint32_t format;
  uint64_t number; /* counts the frames of this swapchain or image, from 0 */
  double time;     /* seconds since frame 0 */
  /* Since version 2. A float for each pixel, as a tap has it; null in a frame without depth. */
  const float* depth;
  size_t depth_pitch; /* in bytes */
} CupostFrame;

/* There is one instance for each swapchain or image, and a new one after a resize, or a reload that changes
 * more than other filters' values. It is made while the old one still lives. Calls on one instance never
 * overlap, but may come from any thread; calls on different instances may overlap. During every call cupost's
 * CUDA context is current, and the CUDA runtime and NPP use it by themselves: do not call cudaSetDevice() or
 * cudaDeviceReset().
 *
 * create() and process() return 0, or anything else after writing the reason to `error`. The application
 * then runs on without filters until the next reload. */
typedef struct CupostPlugin {
  uint32_t version; /* CUPOST_PLUGIN_VERSION */
  uint32_t format;  /* a CUPOST_FORMAT, for input and output */
  uint32_t flags;   /* any of CUPOST_PLUGIN_RUNS_ON_HOST and CUPOST_PLUGIN_READS_DEPTH */

  /* May be null. Allocate here, and finish any GPU work before returning. */
  int (*create)(const CupostSetup* setup, void** instance, char error[CUPOST_ERROR_SIZE]);
  /* Called once a frame, often on the application's own thread. */
  int (*process)(void* instance, const CupostFrame* frame, char error[CUPOST_ERROR_SIZE]);
  /* May be null. Follows every create() that returned 0, after the instance's GPU work has ended. */
  void (*destroy)(void* instance);
} CupostPlugin;

/* The plugin defines this. What it returns must stay valid. */
__attribute__((visibility("default"))) const CupostPlugin* cupost_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
