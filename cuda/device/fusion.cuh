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

/// `pixel(i)` is the Pixel of texel i, counted through the quads.
template <class Stage, int Quads, class Pixels>
CUPOST_PORTABLE bool apply_if(bool chosen, const Operation& operation, Pixels pixel, Quad* quads) {
  if constexpr (Stage::shape == Shape::pixel) {
    if (!chosen) return false;
    constexpr int kLast = Quads * kQuad - 1;
    const auto color = [quads](int i) -> Rgb& { return quads[i / kQuad].texels[i % kQuad].color; };
    const FrameValues frame = pixel(0).frame;
    const auto apply = [&](Rgb before, int i) {
      Pixel place = pixel(i);
      place.frame = frame;
      return Stage::apply(params_of<Stage>(operation), before, place);
    };
    if constexpr (Stage::is_bulky) {
#pragma unroll 1
      for (int i = 0; i <= kLast; ++i) {
        const Rgb result = apply(color(0), i);
        // Shifting keeps the quads in registers, where an index would put them in memory.
        CUPOST_UNROLL
        for (int to = 0; to <= kLast; ++to) color(to) = to < kLast ? color(to + 1) : result;
      }
    } else {
      CUPOST_UNROLL
      for (int i = 0; i <= kLast; ++i) color(i) = apply(color(i), i);
    }
    return true;
  } else {
    return false;
  }
}

template <int Quads, class... Stage, int... Index, class Pixels>
CUPOST_PORTABLE void apply_operation(StageList<Stage...>, std::integer_sequence<int, Index...>, int stage,
                                     const Operation& operation, Pixels pixel, Quad* quads) {
  (apply_if<Stage, Quads>(stage == Index, operation, pixel, quads) || ...);
}

/// `place(x, y, i)` is the Pixel of texel i. With `Bytes` the pass reads an 8-bit image.
template <class Stages, bool Bytes = false, int Quads = 1, class Place>
CUPOST_PORTABLE void apply_operations(const PassArguments& pass, int first, int end, int x, int y,
                                      Place place, Quad* quads) {
#pragma unroll 1
  for (int operation = first; operation < end; ++operation) {
    const int stage = pass.operations[operation].stage;
    // Zero, which the compiler cannot know. It would otherwise work out ahead of the loop whatever any stage
    // derives from the place, for stages that are not in the list too, and run out of registers.
    const int opaque = stage >> 16;
    const auto pixel = [&](int i) { return place(x + opaque, y + opaque, i); };
    apply_operation<Quads>(Stages{}, std::make_integer_sequence<int, Stages::kCount>{}, stage,
                           pass.operations[operation], pixel, quads);
    if (!Bytes && pass.sanitizes) {
      CUPOST_UNROLL
      for (int i = 0; i < Quads; ++i) sanitize(quads[i]);
    }
  }
}

/// The operations on the input. A quad in the margin is a copy of the edge, and is told the edge's place.
template <class Stages>
CUPOST_PORTABLE void prepare(const PassArguments& pass, int x, int y, Quad& quad) {
  const auto place = [&pass](int left, int row, int i) {
    return pixel_at(pass, clamped(left + i, 0, pass.width - 1), row);
  };
  apply_operations<Stages>(pass, 0, pass.before_count, x, clamped(y, 0, pass.height - 1), place, &quad);
}

/// The operations on the result, whose rows are `Step` apart. Two rows at once take twice the code, and half
/// the choosing.
template <class Stages, bool Bytes = false, int Rows = 1, int Step = 1>
CUPOST_PORTABLE void follow_up(const PassArguments& pass, int x, int y, Quad* rows) {
  const auto place = [&pass](int left, int top, int i) {
    return pixel_at(pass, left + i % kQuad, top + i / kQuad * Step);
  };
  apply_operations<Stages, Bytes, Rows>(pass, pass.before_count, pass.count, x, y, place, rows);
}

/// The operations on the result, and the store. The rows are `Step` apart.
template <class Stages, int Step = 1, bool AtOnce = false>
CUPOST_PORTABLE void finish(const PassArguments& pass, int x, int y, Quad (&rows)[kRowsPerThread]) {
  if constexpr (AtOnce) {
    follow_up<Stages, false, kRowsPerThread, Step>(pass, x, y, rows);
  } else if (pass.count > pass.before_count) {
    for_both_rows(rows, [&](int row, Quad& quad) { follow_up<Stages>(pass, x, y + Step * row, &quad); });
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
