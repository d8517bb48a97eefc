#include "cuda/filters/lut/lut_file.hpp"

#include "common/files.hpp"
#include "common/text.hpp"
#include "cuda/filters/lut/cube_parser.hpp"
#include "cuda/filters/lut/lut_picture.hpp"

namespace cupost {
namespace {

/// Room for the largest cube at 64 bytes a row.
constexpr size_t kLargestFile = size_t{1} << 30;

}  // namespace

size_t count_lut_entries(const std::string& path) {
  try {
    const UniqueFd file = open_regular_file(path, kLargestFile);
    std::string buffer(size_t{1} << 12, '\0');
    std::string_view piece = read_into(buffer, file, path);
    if (piece.starts_with("\x89PNG")) return count_picture_entries(path, piece);
    CubeParser parser(path);
    for (; !piece.empty() && !parser.has_rows(); piece = read_into(buffer, file, path)) parser.feed(piece);
    return parser.rows_wanted();
  } catch (const Error&) {
    return 0;
  }
}

Lut read_lut(const std::string& path) {
  // Read in pieces, so that a table past the limits is refused at its header, however long the file.
  const UniqueFd file = open_regular_file(path, kLargestFile);
  std::string buffer(size_t{1} << 16, '\0');
  std::string_view piece = read_into(buffer, file, path);
  if (piece.starts_with("\x89PNG")) return read_lut_picture(path, piece);
  if (piece.starts_with("\xFF\xD8\xFF")) {
    fail("{}: is a JPEG file; a table must be a .cube or PNG file", path);
  }
  CubeParser parser(path);
  for (; !piece.empty(); piece = read_into(buffer, file, path)) parser.feed(piece);
  return parser.finish();
}

Lut parse_cube(std::string_view bytes, const std::string& name) {
  CubeParser parser(name);
  parser.feed(bytes);
  return parser.finish();
}

}  // namespace cupost
