// Fusion: a kernel runs a list of pixel stages on colours that it holds in registers. The list is the same
// for every thread, so choosing a stage costs a few instructions for four pixels and never diverges.
//
// `Stages`, here and in the skeletons, is the StageList of all stages there are.
#pragma once

#include <utility>

#include "cuda/device/geometry.hpp"
#include "cuda/device/image_access.cuh"

namespace cupost {

template <class Stage>
CUPOST_PORTABLE const typename Stage::Params& params_of(const Operation& operation) {
  return *reinterpret_cast<const typename Stage::Params*>(operation.params);
}

CUPOST_PORTABLE Pixel pixel_at(const PassArguments& pass, int x, int y) {
  return {x,
          y,
          pass.width,
          pass.height,
          x < pass.width && y < pass.height,
          pass.frame != 0 ? *global_pointer<const FrameValues>(pass.frame) : pass.values};
}

CUPOST_PORTABLE void sanitize(Quad& quad) {
  CUPOST_UNROLL
  for (Texel& texel : quad.texels) texel.color = sanitized(texel.color);
}

template <int Count>
CUPOST_PORTABLE void sanitize(Quad (&quads)[Count]) {
  CUPOST_UNROLL
  for (Quad& quad : quads) sanitize(quad);
}

/// The second lies `Step` rows below the first. Outside the picture they repeat its edge.
template <int Step>
CUPOST_PORTABLE void read_two_quads(const PassArguments& pass, int x, int y, Quad (&quads)[2]) {
  with_codec(pass.input.format, [&](auto codec) {
    RawQuad<decltype(codec)> raw[2];
    CUPOST_UNROLL
    for (int i = 0; i < 2; ++i)
      raw[i].read(pass.input, x, clamped(y + Step * i, 0, pass.height - 1), pass.width);
    CUPOST_UNROLL
    for (int i = 0; i < 2; ++i) quads[i] = raw[i].decode(codec);
  });
}

/// Calls body(row, quad). Not unrolled, so that a kernel holds the code of every pixel stage once.
template <class Body>
CUPOST_PORTABLE void for_both_rows(Quad (&rows)[2], Body body) {
#pragma unroll 1
  for (int row = 0; row < 2; ++row) {
    Quad quad = rows[0];
    body(row, quad);
    rows[0] = rows[1];
    rows[1] = quad;
  }
}

/// `pixel(i)` is the Pixel of the quad's texel i.
template <class Stage, class Pixels>
CUPOST_PORTABLE bool apply_if(bool chosen, const Operation& operation, Pixels pixel, Quad& quad) {
  if constexpr (Stage::shape == Shape::pixel) {
    if (!chosen) return false;
    Texel* const texels = quad.texels;
    if constexpr (Stage::is_bulky) {
#pragma unroll 1
      for (int i = 0; i < kQuad; ++i) {
        const Rgb result = Stage::apply(params_of<Stage>(operation), texels[0].color, pixel(i));
        // Shifting keeps the quad in registers, where an index would put it in memory.
        texels[0].color = texels[1].color, texels[1].color = texels[2].color;
        texels[2].color = texels[3].color, texels[3].color = result;
      }
    } else {
      CUPOST_UNROLL
      for (int i = 0; i < kQuad; ++i) {
        texels[i].color = Stage::apply(params_of<Stage>(operation), texels[i].color, pixel(i));
      }
    }
    return true;
  } else {
    return false;
  }
}

template <class... Stage, int... Index, class Pixels>
CUPOST_PORTABLE void apply_operation(StageList<Stage...>, std::integer_sequence<int, Index...>,
                                     const Operation& operation, Pixels pixel, Quad& quad) {
  const int stage = operation.stage;
  (apply_if<Stage>(stage == Index, operation, pixel, quad) || ...);
}

/// `place(x, y, i)` is the Pixel of the quad's texel i. With `Bytes` the pass is between 8-bit images.
template <class Stages, bool Bytes = false, class Place>
CUPOST_PORTABLE void apply_operations(const PassArguments& pass, int first, int end, int x, int y,
                                      Place place, Quad& quad) {
#pragma unroll 1
  for (int operation = first; operation < end; ++operation) {
    // Zero, which the compiler cannot know. It would otherwise work out ahead of the loop whatever any stage
    // derives from the place, for stages that are not in the list too, and run out of registers.
    const int opaque = pass.operations[operation].stage >> 16;
    const auto pixel = [&](int i) { return place(x + opaque, y + opaque, i); };
    apply_operation(Stages{}, std::make_integer_sequence<int, Stages::kCount>{}, pass.operations[operation],
                    pixel, quad);
    if (!Bytes && pass.sanitizes) sanitize(quad);
  }
}

/// The operations on the input. A quad in the margin is a copy of the edge, and is told the edge's place.
template <class Stages>
CUPOST_PORTABLE void prepare(const PassArguments& pass, int x, int y, Quad& quad) {
  const auto place = [&pass](int left, int row, int i) {
    return pixel_at(pass, clamped(left + i, 0, pass.width - 1), row);
  };
  apply_operations<Stages>(pass, 0, pass.before_count, x, clamped(y, 0, pass.height - 1), place, quad);
}

/// The operations on the result.
template <class Stages, bool Bytes = false>
CUPOST_PORTABLE void follow_up(const PassArguments& pass, int x, int y, Quad& quad) {
  const auto place = [&pass](int left, int row, int i) { return pixel_at(pass, left + i, row); };
  apply_operations<Stages, Bytes>(pass, pass.before_count, pass.count, x, y, place, quad);
}

/// The operations on the result, and the store. The rows are `Step` apart.
template <class Stages, int Step = 1>
CUPOST_PORTABLE void finish(const PassArguments& pass, int x, int y, Quad (&rows)[kRowsPerThread]) {
  if (pass.count > pass.before_count) {
    for_both_rows(rows, [&](int row, Quad& quad) { follow_up<Stages>(pass, x, y + Step * row, quad); });
  }
  with_codec(pass.output.format, [&](auto codec) {
    CUPOST_UNROLL
    for (int row = 0; row < kRowsPerThread; ++row) {
      if (y + Step * row < pass.height)
        write_quad(codec, pass.output, x, y + Step * row, pass.width, rows[row]);
    }
  });
}

}  // namespace cupost
