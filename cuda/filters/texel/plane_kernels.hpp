// Kernels that change depth and labels.
#pragma once

#include "cuda/device/depth.hpp"
#include "cuda/filters/lens/projection.hpp"
#include "cuda/filters/shared/pick.hpp"
#include "cuda/filters/shared/random.hpp"
#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// One plane before and after, in rows. It has no channels where the plane is absent.
struct PlanePair {
  ImageView from, to;
  TexelLayout layout;
  Word fill;  ///< the bits of each channel

  CUPOST_PORTABLE int bytes() const { return layout.channel.bytes * layout.channels; }
  CUPOST_PORTABLE Address place(const ImageView& view, int x, int y) const {
    return view.handle + Address{view.pitch} * Word(y) + Address(x) * bytes();
  }

  CUPOST_PORTABLE void copy(Address source, Address destination) const {
    const int unit = bytes() < 4 ? bytes() : 4;
    for (int i = 0; i < bytes(); i += unit) store_bits(destination + i, unit, load_bits(source + i, unit));
  }

  CUPOST_PORTABLE void write_fill(int x, int y) const {
    const int unit = layout.channel.bytes;
    for (int i = 0; i < bytes(); i += unit) store_bits(place(to, x, y) + i, unit, fill);
  }
};

struct Axes {
  static constexpr const char* kKernel = "cupost_pick_planes";
  filters::pick::Axis across, down;
};

struct Source {
  int x, y;  ///< x is -1 for none
};

CUPOST_PORTABLE Source source_of(const Axes& axes, const Pixel& pixel) {
  return {axes.across.source_of(pixel.x), axes.down.source_of(pixel.y)};
}

struct Lens {
  static constexpr const char* kKernel = "cupost_distort_planes";
  filters::lens::Projection projection;
};

/// The texel that has the largest share in the colour.
CUPOST_PORTABLE Source source_of(const Lens& lens, const Pixel& pixel) {
  const int width = lens.projection.source_width, height = lens.projection.source_height;
  const filters::lens::Place place = lens.projection.source_of(pixel);
  const auto nearest = [](float value) { return Cell(clamped(value + 0.5F, -1.0F, 32768.0F)).index; };
  const Source found{nearest(place.column), nearest(place.row)};
  const Source inside{clamped(found.x, 0, width - 1), clamped(found.y, 0, height - 1)};
  const bool counts = lens.projection.radial.margin > 1 || (found.x == inside.x && found.y == inside.y);
  return place.is_reached && counts ? inside : Source{-1, 0};
}

template <class Map>
struct MovePlanes {
  static constexpr const char* kKernel = Map::kKernel;

  PlanePair planes[2];
  int width, height;
  Map map;

  CUPOST_PORTABLE void run(int x, int y) const {
    const Source source = source_of(map, Pixel{x, y, width, height, true});
    CUPOST_UNROLL
    for (const PlanePair& plane : planes) {
      if (source.x < 0) {
        plane.write_fill(x, y);
      } else {
        plane.copy(plane.place(plane.from, source.x, source.y), plane.place(plane.to, x, y));
      }
    }
  }
};

/// Gives each row from an earlier frame. A history holds `frames` pictures, the newest on top.
struct DelayPlanes {
  static constexpr const char* kKernel = "cupost_delay_planes";

  PlanePair planes[2];
  ImageView histories[2];
  int width, height;
  FrameSlot frame;
  int frames;
  float first_delay, delay_per_row;  ///< in frames

  CUPOST_PORTABLE void run(int x, int y) const {
    const int delay = Cell(first_delay + delay_per_row * static_cast<float>(y) + 0.5F).index;
    const bool is_first = frame.get().age == 0;
    CUPOST_UNROLL
    for (int i = 0; i < 2; ++i) {
      const PlanePair& plane = planes[i];
      const auto ago = [&](int count) {
        return count == 0 ? plane.place(plane.from, x, y)
                          : plane.place(histories[i], x, (count - 1) * height + y);
      };
      plane.copy(ago(is_first ? 0 : clamped(delay, 0, frames)), plane.place(plane.to, x, y));
      for (int count = frames; count > 0; --count) plane.copy(ago(is_first ? 0 : count - 1), ago(count));
    }
  }
};

/// A depth camera that triangulates. Its filter's reference gives the model.
struct DepthNoise {
  static constexpr const char* kKernel = "cupost_depth_noise";
  static constexpr int kLongestShadow = 512;

  PlanePair planes[2];
  int width, height;
  FrameSlot frame;
  DepthEncoding encoding;
  int channel;
  float triangle;  ///< the focal length times the baseline: a disparity is this over the distance
  float deviation, steps, edge, nearest, farthest;
  int projector;  ///< 1 to the right, -1 to the left, or 0 for no shadow
  Word key;

  /// 0 where the engine drew nothing.
  CUPOST_PORTABLE float disparity(int x, int y) const {
    const PlanePair& plane = planes[0];
    const ChannelType type = plane.layout.channel;
    const Address texel = plane.place(plane.from, clamped(x, 0, width - 1), clamped(y, 0, height - 1));
    const float stored = decoded(load_bits(texel + Address(channel) * type.bytes, type.bytes), type);
    const float distance = encoding.metres(stored);
    return distance > 0 && stored != decoded(plane.fill, type) ? triangle / distance : 0;
  }

  /// The projector sees pixel x at x - d. It is in shadow if a pixel on the projector's side is seen beyond
  /// it.
  CUPOST_PORTABLE bool is_in_shadow(int x, int y, float own) const {
    const float reach = projector == 0 ? 0 : lesser(triangle / nearest - own, float{kLongestShadow});
    for (int step = 1; static_cast<float>(step) <= reach; ++step) {
      const int other = x + step * projector;
      if (other < 0 || other >= width) return false;
      if (disparity(other, y) - own >= static_cast<float>(step)) return true;
    }
    return false;
  }

  CUPOST_PORTABLE bool is_at_edge(int x, int y, float own) const {
    const auto jump = [&](int dx, int dy) { return absolute(disparity(x + dx, y + dy) - own); };
    return edge != 0 && greater(greater(jump(-1, 0), jump(1, 0)), greater(jump(0, -1), jump(0, 1))) > edge;
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    namespace random = filters::random;
    const PlanePair& plane = planes[0];
    const float own = disparity(x, y);
    float seen =
        own + deviation * random::normal(random::bits_at(key, {x, y, width, height, true, frame.get()}));
    if (steps != 0) seen = nearest_whole(seen * steps) / steps;
    const bool is_in_range = own > 0 && seen >= triangle / farthest && seen <= triangle / nearest;
    if (!is_in_range || is_at_edge(x, y, own) || is_in_shadow(x, y, own)) return plane.write_fill(x, y);
    const ChannelType type = plane.layout.channel;
    plane.copy(plane.place(plane.from, x, y), plane.place(plane.to, x, y));
    store_bits(plane.place(plane.to, x, y) + Address(channel) * type.bytes, type.bytes,
               encoded(encoding.stored(triangle / seen), type));
  }
};

}  // namespace cupost::texel
