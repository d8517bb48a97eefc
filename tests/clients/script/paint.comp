#version 450

layout(binding = 0, rgba8) uniform writeonly image2D picture;
layout(push_constant) uniform Paint { vec4 color; };

void main() { imageStore(picture, ivec2(gl_GlobalInvocationID.xy), color); }
