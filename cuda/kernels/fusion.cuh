// Fusion: a kernel runs a list of pixel stages on colours that it holds in registers. The list is the same
// for every thread, so choosing a stage costs a few instructions for four pixels and never diverges.
#pragma once

#include <utility>

#include "all_filters.hpp"
#include "cuda/kernels/geometry.hpp"
#include "cuda/kernels/image_access.cuh"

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
          global_pointer<const FrameValues>(pass.frame),
          global_pointer<char>(pass.memory)};
}

template <class Stage>
CUPOST_PORTABLE bool apply_if(bool chosen, const Operation& operation, const Pixel (&pixels)[kQuad],
                              Quad& quad) {
  if constexpr (Stage::shape == Shape::pixel) {
    if (!chosen) return false;
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      quad.texels[i].color = Stage::apply(params_of<Stage>(operation), quad.texels[i].color, pixels[i]);
    }
    return true;
  } else {
    return false;
  }
}

template <class... Stage, int... Index>
CUPOST_PORTABLE void apply_operation(StageList<Stage...>, std::integer_sequence<int, Index...>,
                                     const Operation& operation, const Pixel (&pixels)[kQuad], Quad& quad) {
  const int stage = operation.stage;
  (apply_if<Stage>(stage == Index, operation, pixels, quad) || ...);
}

using StageIndices = std::make_integer_sequence<int, kStageCount>;

/// `place(x, y, i)` is the Pixel of the quad's texel i.
template <class Place>
CUPOST_PORTABLE void apply_operations(const PassArguments& pass, int first, int end, int x, int y, Place place,
                                      Quad& quad) {
#pragma unroll 1
  for (int operation = first; operation < end; ++operation) {
    // Otherwise the compiler works out ahead of the loop whatever any stage derives from the place, for
    // stages that are not in the list too, and runs out of registers.
    asm volatile("" : "+r"(x), "+r"(y));
    const Pixel pixels[kQuad] = {place(x, y, 0), place(x, y, 1), place(x, y, 2), place(x, y, 3)};
    apply_operation(AllStages{}, StageIndices{}, pass.operations[operation], pixels, quad);
  }
}

/// The operations on the input. A quad in the margin is a copy of the edge, and is told the edge's place.
CUPOST_PORTABLE void prepare(const PassArguments& pass, int x, int y, Quad& quad) {
  const auto place = [&pass](int left, int row, int i) {
    return pixel_at(pass, clamped(left + i, 0, pass.width - 1), row);
  };
  apply_operations(pass, 0, pass.before_count, x, clamped(y, 0, pass.height - 1), place, quad);
}

/// The operations on the result, and the store.
template <int Rows>
CUPOST_PORTABLE void finish(const PassArguments& pass, int x, int y, Quad (&rows)[Rows]) {
  static_assert(Rows <= 2);
  if (pass.count > pass.before_count) {
    // Not unrolled, so that a kernel holds the code of every pixel stage once.
#pragma unroll 1
    for (int row = 0; row < Rows; ++row) {
      const auto place = [&pass](int left, int top, int i) { return pixel_at(pass, left + i, top); };
      Quad quad = rows[0];
      apply_operations(pass, pass.before_count, pass.count, x, y + row, place, quad);
      rows[0] = rows[Rows - 1];
      rows[Rows - 1] = quad;
    }
  }
  with_codec(pass.output.format, [&](auto codec) {
    CUPOST_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (y + row < pass.height) write_quad(codec, pass.output, x, y + row, pass.width, rows[row]);
    }
  });
}

}  // namespace cupost
