// A rectangle, whose depth may change from its top to its bottom.
#version 450

layout(push_constant) uniform Box {
  vec4 place;  // left, top, width and height, in shares of the viewport
  vec4 color;
  vec2 depths;
  uint pattern;
};

layout(location = 0) out vec2 share;

void main() {
  const vec2 corner = vec2(0x32 >> gl_VertexIndex & 1, 0x2C >> gl_VertexIndex & 1);
  share = corner;
  gl_Position = vec4((place.xy + corner * place.zw) * 2 - 1, mix(depths.x, depths.y, corner.y), 1);
}
