// Colour look-up tables and the files that hold them. Thread safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cuda/device/portable.hpp"
#include "cuda/graph/filter.hpp"

namespace cupost {

constexpr int kLargestCube = 256;
constexpr int kMostTables = 1024;
constexpr int kLongestCurves = 65536;

struct LutTable {
  int size = 0;  ///< along each axis; 0 if there is no such table
  Rgb low{0, 0, 0};
  Rgb high{1, 1, 1};
  std::vector<Texel> entries;  ///< in a cube, red runs fastest
};

/// One table or both; the curves come first.
struct Lut {
  LutTable curves;
  LutTable cube;
  std::vector<LutTable> further_cubes;  ///< of an atlas
  std::vector<std::string> warnings;
};

/// How many entries read_lut() would give at most, by the file's header alone. 0 where that is at fault.
size_t count_lut_entries(const std::string& path);

// Each throws an Error that names the file, the line where there is one, and the cause.

/// A .3dl file by its name; else a .cube or PNG file, told apart by content.
Lut read_lut(const std::string& path);

/// A .cube file's bytes, which messages call `name`.
Lut parse_cube(std::string_view bytes, const std::string& name);

}  // namespace cupost
