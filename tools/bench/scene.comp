// Stands for an application's own drawing: it keeps the GPU busy for longer than a frame takes to submit, so that
// what is added shows in full, and it empties the L2 cache.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0, std430) writeonly buffer Scene { uvec4 words[]; };

void main() {
  for (uint i = 0; i < 4; ++i) {
    const uint index = (gl_WorkGroupID.x * 4 + i) * 256 + gl_LocalInvocationID.x;
    words[index] = index * uvec4(2654435761u, 2246822519u, 3266489917u, 668265263u);
  }
}
