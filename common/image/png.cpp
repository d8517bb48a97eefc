// PNG through libpng, whose error callback must not return: it throws, and the destructors clean up.
#include <png.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <span>

#include "common/files.hpp"
#include "common/image/image_file.hpp"
#include "common/text.hpp"

extern "C" {
/// What the private copy of libpng takes for stderr: see meson.build.
__attribute__((visibility("hidden"))) FILE* cupost_png_stderr = stderr;
}

namespace cupost {
namespace {

static_assert(std::endian::native == std::endian::little, "16-bit samples are swapped from PNG's order");

/// No deflate stream expands by more, so a shorter file cannot hold the picture that it announces.
constexpr size_t kDeflateBestRatio = 1032;
constexpr size_t kSignatureBytes = 8;

/// The chunks that still hold once the pixels have changed and have become RGB; and acTL, which announces
/// an animation. libpng hands them over as bytes, whether or not its version knows them.
constexpr char kRawChunks[] = "cHRM\0cICP\0cLLI\0cLLi\0gAMA\0mDCV\0mDCv\0sRGB\0pHYs\0iTXt\0tEXt\0zTXt\0acTL";

void keep_raw_chunks(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>(kRawChunks),
                              sizeof kRawChunks / sizeof png_unknown_chunk::name);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

class PngReader {
 public:
  PngReader(std::string_view file, std::string name) : rest_(file), name_(std::move(name)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image read() {
    Image image = read_header();
    png_set_expand(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
    png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != image.row_bytes()) fail("{}: is an unknown kind of PNG", name_);

    image.bytes.resize(image.row_bytes() * image.height);
    for (int pass = 0; pass < passes; ++pass) {
      for (uint32_t y = 0; y < image.height; ++y) png_read_row(png_, image.row(y), nullptr);
    }
    png_read_end(png_, info_);
    read_metadata(image);
    return image;
  }

 private:
  Image read_header() {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, ignore_warning);
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, supply);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // ours is checked below, with a message
    keep_raw_chunks(png_);
    png_read_info(png_, info_);

    Image image{.width = png_get_image_width(png_, info_), .height = png_get_image_height(png_, info_)};
    if (image.width > kLargestPictureSide || image.height > kLargestPictureSide) {
      fail("{}: is {}x{}, more than the limit of {} a side", name_, image.width, image.height,
           kLargestPictureSide);
    }
    if (png_get_rowbytes(png_, info_) * image.height / kDeflateBestRatio > rest_.size()) cut_off();
    image.bits = png_get_bit_depth(png_, info_) == 16 ? 16 : 8;
    is_grey_ = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) == 0;
    image.has_alpha = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA) != 0 ||
                      png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    return image;
  }

  void read_metadata(Image& image) const {
    png_charp profile_name = nullptr;
    int compression = 0;
    png_bytep data = nullptr;
    png_uint_32 size = 0;
    if (png_get_iCCP(png_, info_, &profile_name, &compression, &data, &size) != 0) {
      if (is_grey_) {
        image.left_out.emplace_back("the grey colour profile");  // grey becomes RGB
      } else {
        image.icc_profile.assign(data, data + size);
      }
    }
    if (png_get_eXIf_1(png_, info_, &size, &data) != 0) image.exif.assign(data, data + size);
    png_unknown_chunkp chunks = nullptr;
    const auto count = static_cast<size_t>(png_get_unknown_chunks(png_, info_, &chunks));
    for (const png_unknown_chunk& chunk : std::span(chunks, count)) {
      const std::string type(reinterpret_cast<const char*>(chunk.name));
      if (type == "acTL") {
        image.left_out.emplace_back("the animation after its first picture");
      } else {
        image.png_chunks.push_back({type, {chunk.data, chunk.data + chunk.size}});
      }
    }
  }

  [[noreturn]] void cut_off() const { fail("{}: the PNG is cut off", name_); }

  static void supply(png_structp png, png_bytep destination, size_t count) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    if (count > self.rest_.size()) self.cut_off();
    std::memcpy(destination, self.rest_.data(), count);
    self.rest_.remove_prefix(count);
  }

  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    fail("{}: the PNG is damaged: {}", static_cast<PngReader*>(png_get_error_ptr(png))->name_, message);
  }

  std::string_view rest_;
  bool is_grey_ = false;
  std::string name_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

class PngWriter {
 public:
  explicit PngWriter(std::string name) : name_(std::move(name)) {}
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  std::string encode(const Image& image) {
    png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, ignore_warning);
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_write_fn(png_, this, collect, [](png_structp /*png*/) {});
    png_set_compression_level(png_, kCompressionLevel);
    png_set_IHDR(png_, info_, image.width, image.height, image.bits,
                 image.has_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    write_metadata(image);
    png_write_info(png_, info_);
    for (const PngChunk& chunk : image.png_chunks) {
      png_write_chunk(png_, reinterpret_cast<png_const_bytep>(chunk.type.c_str()), chunk.data.data(),
                      chunk.data.size());
    }
    if (!image.has_alpha) png_set_filler(png_, 0, PNG_FILLER_AFTER);
    png_set_swap(png_);
    for (uint32_t y = 0; y < image.height; ++y) png_write_row(png_, image.row(y));
    png_write_end(png_, nullptr);
    return std::move(file_);
  }

 private:
  /// The last of zlib's fast levels: people wait for screenshots.
  static constexpr int kCompressionLevel = 3;

  void write_metadata(const Image& image) {
    png_set_benign_errors(png_, 1);  // a damaged profile is dropped
    if (!image.icc_profile.empty()) {
      png_set_iCCP(png_, info_, "ICC profile", PNG_COMPRESSION_TYPE_BASE, image.icc_profile.data(),
                   static_cast<png_uint_32>(image.icc_profile.size()));
    }
    std::vector<uint8_t> exif = image.exif;
    if (!exif.empty()) png_set_eXIf_1(png_, info_, static_cast<png_uint_32>(exif.size()), exif.data());
  }

  static void collect(png_structp png, png_bytep data, size_t count) {
    static_cast<PngWriter*>(png_get_io_ptr(png))->file_.append(reinterpret_cast<const char*>(data), count);
  }

  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    fail("{}: cannot write the PNG: {}", static_cast<PngWriter*>(png_get_error_ptr(png))->name_, message);
  }

  std::string name_;
  std::string file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

Image decode_png(std::string_view file, const std::string& name) {
  if (file.empty()) fail("{}: is empty", name);
  if (png_sig_cmp(reinterpret_cast<png_const_bytep>(file.data()), 0,
                  std::min(file.size(), kSignatureBytes))) {
    fail("{}: is not a PNG file", name);
  }
  return PngReader(file, name).read();
}

Image read_png(const std::string& path) { return decode_png(read_file(path, kLargestImageFile), path); }

std::string encode_png(const Image& image, const std::string& name) { return PngWriter(name).encode(image); }

void write_png(const std::string& path, const Image& image) {
  write_file_atomically(path, encode_png(image, path), Wait::for_room);
}

}  // namespace cupost
