// The least and the greatest of three. `InRange` promises that none is negative, which makes it one
// instruction.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters {

template <bool InRange>
CUPOST_PORTABLE float least(float a, float b, float c) {
  return InRange ? lesser_unsigned(lesser_unsigned(a, b), c) : lesser(lesser(a, b), c);
}

template <bool InRange>
CUPOST_PORTABLE float most(float a, float b, float c) {
  return InRange ? greater_unsigned(greater_unsigned(a, b), c) : greater(greater(a, b), c);
}

template <bool InRange>
CUPOST_PORTABLE Rgb least(Rgb a, Rgb b, Rgb c) {
  return {least<InRange>(a.r, b.r, c.r), least<InRange>(a.g, b.g, c.g), least<InRange>(a.b, b.b, c.b)};
}

template <bool InRange>
CUPOST_PORTABLE Rgb most(Rgb a, Rgb b, Rgb c) {
  return {most<InRange>(a.r, b.r, c.r), most<InRange>(a.g, b.g, c.g), most<InRange>(a.b, b.b, c.b)};
}

}  // namespace cupost::filters
