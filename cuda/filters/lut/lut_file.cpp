#include "cuda/filters/lut/lut_file.hpp"

#include "common/files.hpp"
#include "common/text.hpp"
#include "cuda/filters/lut/cube_parser.hpp"
#include "cuda/filters/lut/lut_picture.hpp"
#include "cuda/filters/lut/mesh_parser.hpp"

namespace cupost {
namespace {

/// Room for the largest cube at 64 bytes a row.
constexpr size_t kLargestFile = size_t{1} << 30;
/// Room for a size of 129.
constexpr size_t kLargest3dl = size_t{64} << 20;
constexpr size_t kShortestRow = 6;

bool is_3dl(const std::string& path) { return lowered(path).ends_with(".3dl"); }

}  // namespace

size_t count_lut_entries(const std::string& path) {
  try {
    const UniqueFd file = open_regular_file(path, is_3dl(path) ? kLargest3dl : kLargestFile);
    if (is_3dl(path)) return static_cast<size_t>(FileStamp::of(path).size) / kShortestRow;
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
  if (is_3dl(path)) return parse_3dl(read_file(path, kLargest3dl), path);
  // Read in pieces, so that a table past the limits is refused at its header, however long the file.
  const UniqueFd file = open_regular_file(path, kLargestFile);
  std::string buffer(size_t{1} << 16, '\0');
  std::string_view piece = read_into(buffer, file, path);
  if (piece.starts_with("\x89PNG")) return read_lut_picture(path, piece);
  if (piece.starts_with("\xFF\xD8\xFF")) {
    fail("{}: is a JPEG file; a table must be a .cube, .3dl or PNG file", path);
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
