// The skeletons for a pass from one 8-bit image to another, which is what most chains come to. A pixel is one
// word, so a thread has registers to spare for the rows that it loads ahead.
#pragma once

#include "cuda/device/fusion.cuh"

namespace cupost {

template <Caching How = Caching::usual>
CUPOST_PORTABLE void write_bytes(const PassArguments& pass, int x, int y, const Quad& quad, Word alphas) {
  const ByteCodec codec{pass.output.format == PixelFormat::bgra8};
  Word words[kQuad];
  CUPOST_UNROLL
  for (int i = 0; i < kQuad; ++i) words[i] = codec.encode(quad.texels[i].color, alphas, i);
  if (y < pass.height) write_raw_quad<1, How>(pass.output, x, y, pass.width, words);
}

/// A warp takes 32 x 4 pixels at a time: a surface keeps two rows in each memory sector, and a store that
/// fills half a sector costs as much as a whole one.
template <class Stages, int Width, int Height>
CUPOST_PORTABLE void byte_pixel_pass(const PassArguments& pass) {
  const int lane = threadIdx.x % kWarp;
  const int x = blockIdx.x * Width + (threadIdx.x / kWarp * 8 + lane % 8) * kQuad;
  const int y = blockIdx.y * Height + lane / 8;
  const ByteCodec codec{pass.input.format == PixelFormat::bgra8};
  RawQuad<ByteCodec> raw, next;
  raw.read(pass.input, x, min(y, pass.height - 1), pass.width);
  next.read(pass.input, x, min(y + Height / 2, pass.height - 1), pass.width);
#pragma unroll 1
  for (int down = 0; down < Height; down += Height / 2) {
    Quad quad = raw.decode(codec);
    const Word alphas = alphas_of(raw.words);
    raw = next;
    follow_up<Stages, true>(pass, x, y + down, &quad);
    write_bytes(pass, x, y + down, quad, alphas);
  }
}

/// A quad with `Reach` pixels on either side. The warp lies along the row, so only its first and last lanes
/// load a margin, and the others get theirs from the next lane.
template <int Reach>
struct WindowRow {
  Word words[kQuad + 2 * Reach];

  /// `Whole` promises a surface, and a quad that lies in it.
  template <bool Whole, Caching How>
  CUPOST_PORTABLE void read(const PassArguments& pass, int x, int y) {
    ImageView view = pass.input;
    y = clamped(y, 0, pass.height - 1);
    if constexpr (Whole) {
      view.pitch = 0;
      read_words<kQuad, How>(view, x, y, words + Reach);
    } else {
      RawQuad<ByteCodec, How> raw;
      raw.read(view, x, y, pass.width);
      CUPOST_UNROLL
      for (int i = 0; i < kQuad; ++i) words[Reach + i] = raw.words[i];
    }
    const int lane = threadIdx.x % kWarp;
    if (lane != 0 && lane != kWarp - 1) return;
    CUPOST_UNROLL
    for (int i = 0; i < Reach; ++i) {
      read_words<1>(view, clamped((lane == 0 ? x - Reach : x + kQuad) + i, 0, pass.width - 1), y, words + i);
    }
  }

  /// Apart from read(), since it waits for the loads.
  CUPOST_PORTABLE void exchange() {
    const int lane = threadIdx.x % kWarp;
    CUPOST_UNROLL
    for (int i = 0; i < Reach; ++i) {
      const Word margin = words[i];
      const Word left = __shfl_up_sync(~0U, words[kQuad + i], 1);
      const Word right = __shfl_down_sync(~0U, words[Reach + i], 1);
      words[i] = lane == 0 ? margin : left;
      words[Reach + kQuad + i] = lane == kWarp - 1 ? margin : right;
    }
  }
};

template <int Count, Caching How, int Reach>
CUPOST_PORTABLE void read_rows(const PassArguments& pass, int x, int y, WindowRow<Reach>* rows) {
  if (pass.input.pitch == 0 && (blockIdx.x + 1) * kWarp * kQuad <= pass.width) {
    CUPOST_UNROLL
    for (int i = 0; i < Count; ++i) rows[i].template read<true, How>(pass, x, y + i);
  } else {
    CUPOST_UNROLL
    for (int i = 0; i < Count; ++i) rows[i].template read<false, How>(pass, x, y + i);
  }
}

template <int Reach>
struct WindowSource {
  static constexpr bool is_in_unit_range = true;

  const WindowRow<Reach>* row;
  int place;
  ByteCodec codec;

  CUPOST_PORTABLE Rgb at(int dx, int dy) const {
    const Word word = row[dy].words[Reach + place + dx];
    // The stages of reach 2 are sums of products.
    return Reach == 2 ? codec.permuted(word) : codec.decode(&word).color;
  }
};

/// A thread slides its window down the image two rows at a time, loading the next two meanwhile.
template <class Stages, class Stage, int Height, bool Alone>
CUPOST_PORTABLE void byte_window_pass(const PassArguments& pass) {
  constexpr int kReach = Stage::reach_x;
  constexpr int kKept = 2 * kReach;
  constexpr Caching kCaching = Alone ? Caching::usual : Caching::streaming;
  constexpr int kStripHeight = Height * kWarp / kStripThreads;
  const int x = (blockIdx.x * kWarp + threadIdx.x % kWarp) * kQuad;
  const int top = blockIdx.y * Height + threadIdx.x / kWarp * kStripHeight;
  const ByteCodec codec{pass.input.format == PixelFormat::bgra8};

  WindowRow<kReach> rows[kKept + 4] = {};
  read_rows<kKept + 2, kCaching>(pass, x, top - kReach, rows + 2);
  CUPOST_UNROLL
  for (int i = 0; i < kKept; ++i) rows[i + 2].exchange();
#pragma unroll 1
  for (int down = 0; down < kStripHeight; down += 2) {
    const int y = top + down;
    CUPOST_UNROLL
    for (int i = 0; i < kKept + 2; ++i) rows[i] = rows[i + 2];
    rows[kKept].exchange();
    rows[kKept + 1].exchange();
    if (down + 2 < kStripHeight) read_rows<2, kCaching>(pass, x, y + kReach + 2, rows + kKept + 2);

    Quad quads[2] = {};
    CUPOST_UNROLL
    for (int i = 0; i < 2 * kQuad; ++i) {
      const int place = i / 2, row = i % 2;
      const WindowSource<kReach> source{rows + kReach + row, place, codec};
      quads[row].texels[place].color =
          Stage::apply(params_of<Stage>(pass.main), source, pixel_at(pass, x + place, y + row));
    }
    if constexpr (!Alone) follow_up<Stages, true, 2>(pass, x, y, quads);
    // Both ahead of the first store, which is 3 to 4% faster for a reach of 2.
    const Word alphas[] = {alphas_of(rows[kReach].words + kReach),
                           alphas_of(rows[kReach + 1].words + kReach)};
    write_bytes<kCaching>(pass, x, y, quads[0], alphas[0]);
    write_bytes<kCaching>(pass, x, y + 1, quads[1], alphas[1]);
  }
}

}  // namespace cupost
