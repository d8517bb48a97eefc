// Arithmetic on float2, float3 and float4, which CUDA lacks. The operators are templates, so a kernel file's
// own take their place without a clash.
#pragma once

namespace cupost::detail {

template <class Operation>
__device__ float2 each(float2 a, float2 b, Operation apply) {
  return {apply(a.x, b.x), apply(a.y, b.y)};
}
template <class Operation>
__device__ float3 each(float3 a, float3 b, Operation apply) {
  return {apply(a.x, b.x), apply(a.y, b.y), apply(a.z, b.z)};
}
template <class Operation>
__device__ float4 each(float4 a, float4 b, Operation apply) {
  return {apply(a.x, b.x), apply(a.y, b.y), apply(a.z, b.z), apply(a.w, b.w)};
}

/// Only the three vector types have a Type.
template <class Vector>
struct Lanes {};
template <>
struct Lanes<float2> {
  using Type = float2;
  static __device__ float2 all(float value) { return {value, value}; }
};
template <>
struct Lanes<float3> {
  using Type = float3;
  static __device__ float3 all(float value) { return {value, value, value}; }
};
template <>
struct Lanes<float4> {
  using Type = float4;
  static __device__ float4 all(float value) { return {value, value, value, value}; }
};

template <class Vector>
using IfVector = typename Lanes<Vector>::Type;

}  // namespace cupost::detail

#define CUPOST_DETAIL_OPERATOR(sign, assignment)                                         \
  template <class Vector>                                                                \
  __device__ cupost::detail::IfVector<Vector> operator sign(Vector a, Vector b) {        \
    return cupost::detail::each(a, b, [](float p, float q) { return p sign q; });        \
  }                                                                                      \
  template <class Vector>                                                                \
  __device__ cupost::detail::IfVector<Vector> operator sign(Vector a, float b) {         \
    return a sign cupost::detail::Lanes<Vector>::all(b);                                 \
  }                                                                                      \
  template <class Vector>                                                                \
  __device__ cupost::detail::IfVector<Vector> operator sign(float a, Vector b) {         \
    return cupost::detail::Lanes<Vector>::all(a) sign b;                                 \
  }                                                                                      \
  template <class Vector, class Other>                                                   \
  __device__ cupost::detail::IfVector<Vector>& operator assignment(Vector& a, Other b) { \
    return a = a sign b;                                                                 \
  }
CUPOST_DETAIL_OPERATOR(+, +=)
CUPOST_DETAIL_OPERATOR(-, -=)
CUPOST_DETAIL_OPERATOR(*, *=)
CUPOST_DETAIL_OPERATOR(/, /=)
#undef CUPOST_DETAIL_OPERATOR

template <class Vector>
__device__ cupost::detail::IfVector<Vector> operator-(Vector a) {
  return a * -1.0F;
}

namespace cupost {

inline __device__ float3 rgb(float4 color) { return {color.x, color.y, color.z}; }
inline __device__ float4 rgba(float3 color, float alpha) { return {color.x, color.y, color.z, alpha}; }

inline __device__ float dot(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
inline __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline __device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

/// With the weights of ITU-R BT.709.
inline __device__ float luma(float3 color) { return dot(color, float3{0.2126F, 0.7152F, 0.0722F}); }
inline __device__ float luma(float4 color) { return luma(rgb(color)); }

template <class Vector>
__device__ detail::IfVector<Vector> fmin(Vector a, Vector b) {
  return detail::each(a, b, [](float p, float q) { return fminf(p, q); });
}
template <class Vector>
__device__ detail::IfVector<Vector> fmax(Vector a, Vector b) {
  return detail::each(a, b, [](float p, float q) { return fmaxf(p, q); });
}

inline __device__ float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
template <class Vector>
__device__ detail::IfVector<Vector> clamp(Vector value, float low, float high) {
  return fmin(fmax(value, detail::Lanes<Vector>::all(low)), detail::Lanes<Vector>::all(high));
}

/// `a` at a share of 0, `b` at 1.
inline __device__ float mix(float a, float b, float share) { return a + (b - a) * share; }
template <class Vector>
__device__ detail::IfVector<Vector> mix(Vector a, Vector b, float share) {
  return a + (b - a) * share;
}

inline __device__ float smoothstep(float low, float high, float value) {
  const float t = clamp((value - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

}  // namespace cupost
