// Undoes what sampling does to a texel in an sRGB format. Rounded to 8 bits, that gives its bytes back.
vec4 as_stored(vec4 texel) {
  const vec3 curved = 1.055 * pow(texel.rgb, vec3(1 / 2.4)) - 0.055;
  return vec4(mix(curved, 12.92 * texel.rgb, lessThanEqual(texel.rgb, vec3(0.0031308))), texel.a);
}
