#include "cuda/filters/lut/lut_file.hpp"

#include <unistd.h>

#include <cerrno>

#include "cuda/base/files.hpp"
#include "cuda/base/text.hpp"
#include "cuda/filters/lut/cube_parser.hpp"
#include "cuda/filters/lut/lut_picture.hpp"

namespace cupost {
namespace {

/// Room for the largest cube at 64 bytes a row.
constexpr size_t kLargestFile = size_t{1} << 30;

/// Fills the buffer, unless the file ends first.
std::string_view read_piece(const UniqueFd& file, std::string& buffer, const std::string& path) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = read(file.get(), &buffer[filled], buffer.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("{}: cannot read: {}", path, system_message(errno));
    if (count > 0) filled += static_cast<size_t>(count);
  }
  return {buffer.data(), filled};
}

}  // namespace

Lut read_lut(const std::string& path) {
  // Read in pieces, so that a table past the limits is refused at its header, however long the file.
  const UniqueFd file = open_regular_file(path, kLargestFile);
  std::string buffer(size_t{1} << 16, '\0');
  std::string_view piece = read_piece(file, buffer, path);
  if (piece.starts_with("\x89PNG")) return read_lut_picture(path, piece);
  if (piece.starts_with("\xFF\xD8\xFF"))
    fail("{}: is a JPEG file; a table must be a .cube or PNG file", path);
  CubeParser parser(path);
  for (; !piece.empty(); piece = read_piece(file, buffer, path)) parser.feed(piece);
  return parser.finish();
}

Lut parse_cube(std::string_view bytes, const std::string& name) {
  CubeParser parser(name);
  parser.feed(bytes);
  return parser.finish();
}

}  // namespace cupost
