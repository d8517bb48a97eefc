#include "cuda/filters/lut/mesh_parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "common/spelling.hpp"
#include "common/strict_json.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

constexpr std::string_view kBlanks = " \t";

class MeshParser {
 public:
  explicit MeshParser(const std::string& name) : name_(name) {}

  Lut parse(std::string_view text) {
    for (size_t number = 1; !text.empty(); ++number) {
      const std::string_view whole = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(whole.size() + 1, text.size()));
      const std::string_view line = trimmed(whole.substr(0, whole.find('#')));
      if (line.empty()) continue;
      line_ = number;
      read_line(line);
    }
    if (line_ == 0) fail("{}: is empty", name_);
    return table();
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { fail("{}:{}: {}", name_, line_, cause); }

  const std::vector<int>& numbers_in(std::string_view text) {
    numbers_.clear();
    for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
      const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
      int number = 0;
      const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
      if (error != std::errc() || end != word.end() || number < 0 || number > 65536)
        refuse(formatted("\"{}\" is not a whole number from 0 to 65536", abridged(word)));
      if (numbers_.size() > kLargestCube) refuse(formatted("a line has more than {} numbers", kLargestCube));
      numbers_.push_back(number);
      text.remove_prefix(word.size());
    }
    return numbers_;
  }

  void read_line(std::string_view line) {
    const std::string_view first = line.substr(0, line.find_first_of(kBlanks));
    const std::string word = lowered(first);
    if (word == "3dmesh" || word == "lut8" || word == "gamma") return;
    if (word == "mesh") {
      const std::vector<int>& bits = numbers_in(line.substr(first.size()));
      if (bits.size() != 2 || bits[1] < 8 || bits[1] > 16)
        refuse("Mesh needs two numbers, the second from 8 to 16");
      white_ = (1 << bits[1]) - 1;
      return;
    }
    const std::vector<int>& numbers = numbers_in(line);
    if (numbers.size() == 3) return rows_.push_back({numbers[0], numbers[1], numbers[2]});
    if (side_ != 0 || !rows_.empty() || numbers.size() < 2)
      refuse(formatted("a row needs 3 numbers, and has {}", numbers.size()));
    read_mesh(numbers);
  }

  /// The input levels at which the table is given.
  void read_mesh(std::span<const int> levels) {
    side_ = levels.size();
    if (side_ > kLargestCube)
      refuse(formatted("a mesh of {} points is more than the limit of {}", side_, kLargestCube));
    for (size_t i = 0; i < side_; ++i) {
      if (std::abs(levels[i] - double(levels.back()) * double(i) / double(side_ - 1)) > 2)
        refuse("the mesh's points are not evenly spaced; export the table as a .cube file");
    }
  }

  /// Without a Mesh line nothing gives the depth, so it is the least that the values suit, as in OpenColorIO.
  int likely_white() const {
    int most = 0;
    for (const auto& row : rows_) most = std::max({most, row[0], row[1], row[2]});
    if (most < 128)
      refuse(formatted("the largest value is {}, too little to tell the table's bit depth", most));
    return most < 512 ? 255 : most < 2048 ? 1023 : most < 8192 ? 4095 : 65535;
  }

  Lut table() {
    if (side_ == 0 && rows_.size() == 28) {  // a mesh of three points looks like a row
      read_mesh(rows_.front());
      rows_.erase(rows_.begin());
    }
    const size_t side = side_ != 0 ? side_ : std::max<size_t>(2, std::llround(std::cbrt(rows_.size())));
    if (rows_.size() != side * side * side) {
      refuse(formatted("the file has {} rows, and a table of size {} calls for {}; is it cut off?",
                       rows_.size(), side, side * side * side));
    }
    const float scale = 1 / static_cast<float>(white_ != 0 ? white_ : likely_white());
    Lut lut;
    lut.cube.size = static_cast<int>(side);
    lut.cube.entries.reserve(rows_.size());
    for (size_t i = 0; i < rows_.size(); ++i) {
      const auto& [red, green, blue] = rows_[(i % side * side + i / side % side) * side + i / (side * side)];
      lut.cube.entries.push_back({Rgb{float(red), float(green), float(blue)} * scale, 0});
    }
    return lut;
  }

  const std::string& name_;
  size_t line_ = 0, side_ = 0;
  int white_ = 0;
  std::vector<int> numbers_;
  std::vector<std::array<int, 3>> rows_;  // blue runs fastest
};

}  // namespace

Lut parse_3dl(std::string_view bytes, const std::string& name) {
  return MeshParser(name).parse(plain_text(bytes, name));
}

}  // namespace cupost
