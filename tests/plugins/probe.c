/* A plugin that checks what it is promised. On the host it inverts; on the GPU it copies through the driver.
 * The tests build it with other values for the macros below. */
#define _GNU_SOURCE
#include <cupost/plugin.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION CUPOST_PLUGIN_VERSION
#endif
#ifndef FORMAT
#define FORMAT CUPOST_FORMAT_RGBA8
#endif
#ifndef FLAGS
#define FLAGS CUPOST_PLUGIN_RUNS_ON_HOST
#endif
#ifndef INVERTS
#define INVERTS 1
#endif

typedef struct {
  CupostFrame first;
  double fail_at;
  int (*copy)(void* to, const void* from, size_t size, void* stream);
} Probe;

static int create(const CupostSetup* setup, void** instance, char error[CUPOST_ERROR_SIZE]) {
  const char* refusal = setup->text(setup, "refuse", NULL);
  if (refusal != NULL) {
    snprintf(error, CUPOST_ERROR_SIZE, "%s", refusal);
    return 3;
  }
  Probe* probe = *instance = calloc(1, sizeof(Probe));
  probe->fail_at = setup->number(setup, "fail_at", -1);
  if (!setup->on_host) {
    *(void**)&probe->copy = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyDtoDAsync_v2");
  }
  fprintf(stderr, "create %ux%u %s\n", setup->width, setup->height, setup->options);
  return 0;
}

static void invert(const CupostFrame* frame) {
  for (size_t y = 0; y < frame->height; ++y) {
    void* row = (char*)frame->output + y * frame->pitch;
    for (size_t i = 0; i < 4 * (size_t)frame->width; ++i) {
      if (i % 4 == 3) continue;
      if (FORMAT == CUPOST_FORMAT_RGBA8) ((uint8_t*)row)[i] ^= 255;
      if (FORMAT == CUPOST_FORMAT_RGBA32F) ((float*)row)[i] = 1 - ((float*)row)[i];
    }
  }
}

static int process(void* instance, const CupostFrame* frame, char error[CUPOST_ERROR_SIZE]) {
  Probe* probe = instance;
  if (probe->first.input == NULL) probe->first = *frame;
  const uintptr_t addresses = probe->copy ? (uintptr_t)frame->input | (uintptr_t)frame->output : 0;
  const char* broken = NULL;
  if (frame->input != probe->first.input || frame->output != probe->first.output) broken = "pointers moved";
  if (frame->input == frame->output) broken = "in place";
  if ((frame->pitch | addresses) % 512 != 0) broken = "unaligned";
  if (frame->format != FORMAT || !frame->stream != !probe->copy) broken = "wrong format or stream";
  if ((double)frame->number == probe->fail_at) broken = "told to fail";
  if (broken != NULL) {
    snprintf(error, CUPOST_ERROR_SIZE, "%s", broken);
    return 7;
  }
  const size_t size = frame->pitch * frame->height;
#ifdef SHOWS_DEPTH /* as its bytes */
  for (size_t y = 0; frame->depth != NULL && y < frame->height; ++y) {
    void* to = (char*)frame->output + y * frame->pitch;
    const void* from = (const char*)frame->depth + y * frame->depth_pitch;
    if (probe->copy) probe->copy(to, from, sizeof(float) * frame->width, frame->stream);
    if (!probe->copy) memcpy(to, from, sizeof(float) * frame->width);
  }
  if (frame->depth != NULL) return 0;
#endif
  if (probe->copy) return probe->copy(frame->output, frame->input, size, frame->stream);
  memcpy(frame->output, frame->input, size);
  if (INVERTS) invert(frame);
  return 0;
}

static void destroy(void* instance) {
  fputs("destroy\n", stderr);
  free(instance);
}

const CupostPlugin* cupost_plugin(void) {
  static const CupostPlugin plugin = {VERSION, FORMAT, FLAGS, create, process, destroy};
  return &plugin;
}
