#include "common/image/jpeg.hpp"

// jpeglib.h needs FILE declared first, and jerror.h needs jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "common/text.hpp"

namespace cupost {
namespace {

constexpr int kQuality = 95;
constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr std::string_view kExifTag("Exif\0\0", 6);
constexpr size_t kLargestMarker = 65533;

/// libjpeg's callbacks find this through client_data.
struct Errors {
  Errors(std::string file_name, const char* what_failed) : name(std::move(file_name)), failure(what_failed) {
    jpeg_std_error(&manager);
    manager.error_exit = raise;
    manager.emit_message = on_message;
  }

  [[noreturn]] static void raise(j_common_ptr codec) {
    const auto& self = *static_cast<Errors*>(codec->client_data);
    if (codec->err->msg_code == JWRN_JPEG_EOF) fail("{}: the JPEG is cut off", self.name);
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> message{};
    codec->err->format_message(codec, message.data());
    fail("{}: {}: {}", self.name, self.failure, message.data());
  }

  /// libjpeg only warns when pixels are lost, and paints them grey.
  static void on_message(j_common_ptr codec, int /*level*/) {
    const int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      raise(codec);
    }
  }

  std::string name;
  const char* failure;
  jpeg_error_mgr manager{};
};

void read_metadata(jpeg_decompress_struct& codec, Image& image) {
  JOCTET* profile = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&codec, &profile, &size) != 0) {
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    if (codec.num_components > 1) {
      image.icc_profile.assign(profile, profile + size);
    } else {
      image.left_out.emplace_back("the grey colour profile");  // grey becomes RGB
    }
  }
  for (jpeg_saved_marker_ptr marker = codec.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == kExifMarker && data.starts_with(kExifTag)) {
      image.exif.assign(data.begin() + kExifTag.size(), data.end());
    }
  }
}

void write_metadata(jpeg_compress_struct& codec, const Image& image) {
  if (!image.exif.empty() && fits_in_jpeg(image.exif)) {
    std::vector<uint8_t> marker(kExifTag.begin(), kExifTag.end());
    marker.insert(marker.end(), image.exif.begin(), image.exif.end());
    jpeg_write_marker(&codec, kExifMarker, marker.data(), static_cast<unsigned>(marker.size()));
  }
  if (!image.icc_profile.empty()) {
    jpeg_write_icc_profile(&codec, image.icc_profile.data(), static_cast<unsigned>(image.icc_profile.size()));
  }
}

void copy_as_8_bits(const Image& image, uint32_t y, std::vector<uint8_t>& row) {
  if (image.bits == 8) {
    std::memcpy(row.data(), image.row(y), row.size());
    return;
  }
  for (size_t index = 0; index < row.size(); ++index) {
    uint16_t sample = 0;
    std::memcpy(&sample, image.row(y) + index * sizeof sample, sizeof sample);
    row[index] = static_cast<uint8_t>((sample + 128) / 257);
  }
}

}  // namespace

Image decode_jpeg(std::string_view file, const std::string& name) {
  Errors errors(name, "the JPEG is damaged or of an unusual kind");
  jpeg_decompress_struct codec{.err = &errors.manager, .client_data = &errors};
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&codec,
                                                                                  jpeg_destroy_decompress);
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_save_markers(&codec, kExifMarker, 0xFFFF);
  jpeg_save_markers(&codec, JPEG_APP0 + 2, 0xFFFF);
  jpeg_read_header(&codec, TRUE);

  Image image{.width = codec.image_width, .height = codec.image_height, .has_alpha = false};
  if (image.width > kLargestPictureSide || image.height > kLargestPictureSide) {
    fail("{}: is {}x{}, more than the limit of {} a side", name, image.width, image.height,
         kLargestPictureSide);
  }
  if (codec.jpeg_color_space == JCS_CMYK || codec.jpeg_color_space == JCS_YCCK) {
    fail("{}: is a CMYK JPEG; convert it to RGB first", name);
  }
  read_metadata(codec, image);
  codec.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&codec);
  image.bytes.reserve(image.row_bytes() * image.height);
  for (uint32_t y = 0; y < image.height; ++y) {
    image.bytes.resize(image.row_bytes() * (y + 1));  // a file that is cut off touches little memory
    JSAMPROW row = image.row(y);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_finish_decompress(&codec);
  return image;
}

bool fits_in_jpeg(const std::vector<uint8_t>& exif) {
  return kExifTag.size() + exif.size() <= kLargestMarker;
}

std::string encode_jpeg(const Image& image, const std::string& name) {
  struct Output {
    ~Output() { std::free(data); }
    unsigned char* data = nullptr;
    unsigned long size = 0;
  } output;
  Errors errors(name, "cannot write the JPEG");
  jpeg_compress_struct codec{.err = &errors.manager, .client_data = &errors};
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> owner(&codec, jpeg_destroy_compress);
  jpeg_create_compress(&codec);
  jpeg_mem_dest(&codec, &output.data, &output.size);
  codec.image_width = image.width;
  codec.image_height = image.height;
  codec.input_components = 4;
  codec.in_color_space = JCS_EXT_RGBX;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kQuality, TRUE);
  // Full chroma resolution, or the fine colour detail that a filter has just made would be lost.
  codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&codec, TRUE);
  write_metadata(codec, image);
  std::vector<uint8_t> samples(size_t{image.width} * 4);
  for (uint32_t y = 0; y < image.height; ++y) {
    copy_as_8_bits(image, y, samples);
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  return {reinterpret_cast<const char*>(output.data), output.size};
}

}  // namespace cupost
