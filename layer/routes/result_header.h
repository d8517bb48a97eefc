// The start of a result buffer. compose.comp and completion.hpp both include this, so it is GLSL and C++.
struct ResultHeader {
  uint frame_values[5];
  uint ticket;     // the run that Vulkan is waiting for
  uint completed;  // the run whose result is whole
  uint padding[121];
};
