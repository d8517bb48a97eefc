// The skeleton of a tile stage that reaches too far for registers. A block decodes its pixels and their
// margin once, into shared memory. A thread then computes 4 x 2 results in unrolled code, where the compiler
// shares the neighbours' loads and common terms between them.
#pragma once

#include "cuda/device/fusion.cuh"

namespace cupost {

template <class Stage>
struct Tile {
  static constexpr BlockGeometry kBlock = general_geometry<Stage>();
  static constexpr int kWidth = kBlock.width;
  static constexpr int kHeight = kBlock.height;
  static constexpr int kThreads = kBlock.threads;
  static constexpr int kMargin = whole_quads(Stage::reach_x);
  static constexpr int kQuadsAcross = (kWidth + 2 * kMargin) / kQuad;
  static constexpr int kQuads = kQuadsAcross * (kHeight + 2 * Stage::reach_y);

  /// By place in the quad first: neighbouring threads then touch neighbouring texels, in different banks.
  float4 texels[kQuad][kQuads];

  CUPOST_PORTABLE Texel get(int quad, int place) const {
    const float4 texel = texels[place][quad];
    return {{texel.x, texel.y, texel.z}, texel.w};
  }

  CUPOST_PORTABLE void put(int index, const Quad& quad) {
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const Texel& texel = quad.texels[i];
      texels[i][index] = {texel.color.r, texel.color.g, texel.color.b, texel.alpha};
    }
  }

  static CUPOST_PORTABLE int x_of(Word index) {
    return int(blockIdx.x * kWidth + index % kQuadsAcross * kQuad) - kMargin;
  }
  static CUPOST_PORTABLE int y_of(Word index) {
    return int(blockIdx.y * kHeight + index / kQuadsAcross) - Stage::reach_y;
  }

  template <class Codec>
  CUPOST_PORTABLE void load(const PassArguments& pass, const Codec& codec) {
    constexpr int kBatch = Codec::kWords <= 2 ? 3 : 1;
#pragma unroll 1
    for (int first = threadIdx.x; first < kQuads; first += kBatch * kThreads) {
      RawQuad<Codec> raw[kBatch];
      CUPOST_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const int index = first + i * kThreads;
        if (index >= kQuads) break;
        raw[i].read(pass.input, x_of(index), clamped(y_of(index), 0, pass.height - 1), pass.width);
      }
      CUPOST_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const int index = first + i * kThreads;
        if (index >= kQuads) break;
        put(index, raw[i].decode(codec));
      }
    }
  }

  /// Each thread takes the quads that it loaded, so no barrier is needed in between.
  template <class Stages>
  CUPOST_PORTABLE void prepare_all(const PassArguments& pass) {
#pragma unroll 1
    for (int index = threadIdx.x; index < kQuads; index += kThreads) {
      Quad quad{get(index, 0), get(index, 1), get(index, 2), get(index, 3)};
      if (pass.sanitizes) sanitize(quad);
      prepare<Stages>(pass, x_of(index), y_of(index), quad);
      put(index, quad);
    }
  }
};

template <class Stage>
struct TileSource {
  const Tile<Stage>& tile;
  int quad;
  int place;
  Rgb original_color;

  CUPOST_PORTABLE Rgb at(int dx, int dy) const {
    return tile.get(quad + dy * Tile<Stage>::kQuadsAcross + ((place + dx) >> 2), (place + dx) & 3).color;
  }
  CUPOST_PORTABLE Rgb original() const { return original_color; }
};

template <class Stages, class Stage>
CUPOST_PORTABLE void tile_pass(const PassArguments& pass) {
  using StageTile = Tile<Stage>;
  __shared__ StageTile tile;
  with_codec(pass.input.format, [&](auto codec) { tile.load(pass, codec); });
  if (pass.before_count > 0 || pass.sanitizes) tile.template prepare_all<Stages>(pass);
  __syncthreads();

  const int column = threadIdx.x % (StageTile::kWidth / kQuad);
  const int top = threadIdx.x / (StageTile::kWidth / kQuad) * kRowsPerThread;
  const int x = blockIdx.x * StageTile::kWidth + column * kQuad;
  const int y = blockIdx.y * StageTile::kHeight + top;
  if (x >= pass.width || y >= pass.height) return;

  Quad rows[kRowsPerThread] = {};
  if constexpr (Stage::reads_original) {
    with_codec(pass.original.format, [&](auto codec) {
      CUPOST_UNROLL
      for (int row = 0; row < kRowsPerThread; ++row) {
        rows[row] = read_quad(codec, pass.original, x, min(y + row, pass.height - 1), pass.width);
      }
    });
    if (pass.sanitizes) sanitize(rows);
  }
  CUPOST_UNROLL
  for (int i = 0; i < kQuad; ++i) {
    CUPOST_UNROLL
    for (int row = 0; row < kRowsPerThread; ++row) {
      const int quad =
          (top + row + Stage::reach_y) * StageTile::kQuadsAcross + StageTile::kMargin / kQuad + column;
      Texel& texel = rows[row].texels[i];
      const TileSource<Stage> source{tile, quad, i, texel.color};
      texel = {Stage::apply(params_of<Stage>(pass.main), source, pixel_at(pass, x + i, y + row)),
               tile.get(quad, i).alpha};
    }
  }
  finish<Stages>(pass, x, y, rows);
}

}  // namespace cupost
