#include "cuda/host/codecs.hpp"

#include "cuda/device/stage.hpp"
#include "cuda/host/rows.hpp"
#include "cuda/host/vectors.hpp"

namespace cupost::host {
namespace {

template <class Codec>
CUPOST_PORTABLE void decode(const typename Codec::Element* pixels, int count, Row row) {
  CUPOST_INDEPENDENT
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const Texel texel = Codec::decode(pixels + i * Codec::kElements);
    row.set(i, texel.color);
    row.alpha()[i] = texel.alpha;
  }
}

template <class Codec>
CUPOST_PORTABLE void encode(typename Codec::Element* pixels, int count, Row row) {
  CUPOST_INDEPENDENT
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    Codec::encode(row.get(i), row.alpha()[i], pixels + i * Codec::kElements);
  }
}

CUPOST_PORTABLE void sanitize(int count, Row row) {
  CUPOST_INDEPENDENT
  for (int i = 0; i < count; ++i) row.set(i, sanitized(row.get(i)));
}

}  // namespace

void sanitize_row(int count, Row row) { run_vectorized<sanitize>(count, row); }

void decode_row(const ImageView& image, int x, int y, int count, Row row) {
  with_codec(image.format, [&]<class Codec>(Codec) {
    run_vectorized<decode<Codec>>(pixel_address<Codec>(image, x, y), count, row);
  });
}

void encode_row(const ImageView& image, int x, int y, int count, Row row) {
  with_codec(image.format, [&]<class Codec>(Codec) {
    run_vectorized<encode<Codec>>(pixel_address<Codec>(image, x, y), count, row);
  });
}

Texel read_texel(const ImageView& image, int x, int y) {
  return with_codec(image.format,
                    [&]<class Codec>(Codec) { return Codec::decode(pixel_address<Codec>(image, x, y)); });
}

}  // namespace cupost::host
