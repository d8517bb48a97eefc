#include "cuda/filters/lens/calibration.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/spelling.hpp"

// See cuda/meson.build.
extern "C" [[gnu::visibility("hidden")]] const char cupost_yaml_single_threaded = 0;

namespace cupost::filters::lens {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr size_t kMostNumbers = 16;
constexpr std::array kPinholeTerms{"k1", "k2", "p1", "p2", "k3", "k4",    "k5",
                                   "k6", "s1", "s2", "s3", "s4", "tau_x", "tau_y"};
constexpr std::array kFisheyeTerms{"k1", "k2", "k3", "k4"};

/// So that camera_matrix, cameraMatrix and Camera-Matrix are one key.
std::string plain(std::string_view text) {
  std::string name = lowered(text);
  std::erase_if(name, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return name;
}

bool is_among(const std::string& name, Names names) { return std::ranges::count(names, name) != 0; }

std::optional<YAML::Node> member(const YAML::Node& map, Names names) {
  if (!map.IsMap()) return std::nullopt;
  for (const auto& entry : map) {
    if (is_among(plain(entry.first.Scalar()), names)) return entry.second;
  }
  return std::nullopt;
}

std::optional<YAML::Node> matrix_of(const YAML::Node& camera) {
  return member(camera, {"cameramatrix", "intrinsics", "intrinsicmatrix", "k", "mtx"});
}

/// The library names what it expected, and not these, which cannot be seen or were not meant as part of the
/// file.
std::string cause_of(const YAML::Exception& error, std::string_view text) {
  if (text.find("\xC2\xA0") != std::string_view::npos) return "it has a no-break space; type a plain one";
  if (text.find("\n\t") != std::string_view::npos) return "it is indented with tabs; use spaces";
  return trimmed(text).starts_with("```") ? "remove the lines of ``` around it" : abridged(error.msg);
}

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  YAML::Node parse() const {
    std::string text = read_file(path_, kLargestCalibration);
    if (trimmed(text).starts_with('<'))
      fail("{}: this is XML; have OpenCV's FileStorage write a .yaml", path_);
    // YAML takes a lone CR for a line's end, and the library does not.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    try {
      return YAML::Load(text);
    } catch (const YAML::Exception& error) {
      fail("{}:{}: this is not YAML: {}", path_, error.mark.line + 1, cause_of(error, text));
    }
  }

  YAML::Node choose_camera(const YAML::Node& root, const std::string& wanted) const {
    if (matrix_of(root)) {
      const auto name = member(root, {"cameraname"});
      if (wanted.empty() || (name && plain(name->Scalar()) == plain(wanted))) return root;
      fail("{}: there is no camera \"{}\"; the file has one only, so leave camera out", path_,
           abridged(wanted));
    }
    if (!root.IsMap()) fail("{}: it holds no calibration{}", path_, root.IsNull() ? ": it is empty" : "");
    std::vector<std::string> names;
    std::optional<YAML::Node> found;
    for (const auto& entry : root) {
      if (!matrix_of(entry.second)) continue;
      names.push_back(entry.first.Scalar());
      if (wanted.empty() || plain(names.back()) == plain(wanted)) found.emplace(entry.second);
    }
    if (names.empty())
      fail("{}: it has neither camera_matrix, as OpenCV and ROS write, nor Kalibr's intrinsics", path_);
    if (!found) fail("{}: there is no camera \"{}\"; {}", path_, abridged(wanted), suggestion(wanted, names));
    if (wanted.empty() && names.size() > 1) {
      fail("{}: it has {} cameras; choose one, as in camera={}", path_, names.size(),
           abridged(names.front()));
    }
    return *found;
  }

  Calibration read(const YAML::Node& camera, bool is_fisheye) {
    if (const auto model = member(camera, {"cameramodel"}); model && plain(model->Scalar()) != "pinhole") {
      refuse(*model,
             formatted("the camera model \"{}\" is not supported, only pinhole", abridged(model->Scalar())));
    }
    read_matrix(*matrix_of(camera));
    read_size(camera);
    read_distortion(camera, is_fisheye);
    return std::move(result_);
  }

 private:
  std::string place(const YAML::Node& node) const { return formatted("{}:{}", path_, node.Mark().line + 1); }
  [[noreturn]] void refuse(const YAML::Node& node, const std::string& cause) const {
    fail("{}: {}", place(node), cause);
  }

  void add_numbers(const YAML::Node& node, int depth, std::vector<double>& numbers) const {
    if (node.IsSequence() && depth < 2 && node.size() + numbers.size() <= kMostNumbers) {
      for (const YAML::Node& element : node) add_numbers(element, depth + 1, numbers);
      return;
    }
    if (node.IsSequence()) refuse(node, formatted("this list has more than {} numbers", kMostNumbers));
    const std::optional<double> number = parse_number(node.Scalar());
    if (!number) refuse(node, formatted("\"{}\" is not a number", abridged(node.Scalar())));
    numbers.push_back(*number);
  }

  /// Of a number, a list, a list of lists, or a matrix with `data`.
  std::vector<double> numbers_of(const YAML::Node& node) const {
    std::vector<double> numbers;
    const auto data = member(node, {"data"});
    if (node.IsMap() && !data) refuse(node, "this matrix has no data");
    add_numbers(data.value_or(node), 0, numbers);
    const auto rows = member(node, {"rows"}), columns = member(node, {"cols"});
    if (rows && columns && one_number(*rows) * one_number(*columns) != static_cast<double>(numbers.size())) {
      refuse(*data, formatted("a matrix of {} x {} has {} numbers{}", rows->Scalar(), columns->Scalar(),
                              numbers.size(), "; decimal commas split a number in two"));
    }
    return numbers;
  }

  double one_number(const YAML::Node& node) const {
    std::vector<double> numbers;
    if (!node.IsScalar()) refuse(node, "this must be a number");
    add_numbers(node, 0, numbers);
    return numbers.front();
  }

  void read_matrix(const YAML::Node& node) {
    std::vector<double> k = numbers_of(node);
    if (k.size() == 4) k = {k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1};
    if (k.size() != 9) {
      refuse(node,
             formatted("a camera matrix has 9 numbers, or fx, fy, cx and cy, and this has {}", k.size()));
    }
    if (k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
      refuse(node, "a camera matrix is [fx, 0, cx, 0, fy, cy, 0, 0, 1], and this is not; is it transposed?");
    if (std::min(k[0], k[4]) < 1e-3 || std::max({k[0], k[4], std::abs(k[2]), std::abs(k[5])}) > 1e6)
      refuse(node, "the focal lengths must be above 0, and no entry above 1000000");
    if (k[1] != 0) result_.warnings.push_back(formatted("{}: the skew of {} is left out", place(node), k[1]));
    result_.values = {{"fx", k[0]}, {"fy", k[4]}, {"cx", k[2]}, {"cy", k[5]}};
  }

  void read_size(const YAML::Node& camera) {
    const auto both = member(camera, {"resolution", "imagesize"});
    const auto width = member(camera, {"imagewidth", "width"}),
               height = member(camera, {"imageheight", "height"});
    if (!both && !(width && height)) {
      return result_.warnings.push_back(formatted(
          "{}: without image_width and image_height, its pixels are taken for those of the result", path_));
    }
    const std::vector<double> sides =
        both ? numbers_of(*both) : std::vector{one_number(*width), one_number(*height)};
    if (sides.size() != 2 || std::min(sides[0], sides[1]) < 1 || std::max(sides[0], sides[1]) > 1e6)
      refuse(both ? *both : *width, "the picture's size must be a width and a height from 1 to 1000000");
    result_.size = {static_cast<uint32_t>(sides[0]), static_cast<uint32_t>(sides[1])};
  }

  /// Nothing if the file does not say.
  std::optional<bool> says_fisheye(const YAML::Node& camera) const {
    if (const auto flag = member(camera, {"fisheyemodel"}))
      return !is_among(plain(flag->Scalar()), {"0", "false"});
    const auto model = member(camera, {"distortionmodel"});
    if (!model) return std::nullopt;
    const std::string name = plain(model->Scalar());
    if (is_among(name, {"equidistant", "equi", "fisheye", "kannalabrandt"})) return true;
    if (is_among(name, {"plumbbob", "rationalpolynomial", "radtan", "radialtangential", "none"}))
      return false;
    refuse(
        *model,
        formatted("the distortion model \"{}\" is not supported; plumb_bob, rational_polynomial, radtan and "
                  "equidistant are",
                  abridged(model->Scalar())));
  }

  void read_distortion(const YAML::Node& camera, bool is_fisheye) {
    const std::optional<bool> said = says_fisheye(camera);
    result_.is_fisheye = said.value_or(is_fisheye);
    const auto node = member(
        camera, {"distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "dist", "d"});
    if (!node) {
      const auto model = member(camera, {"distortionmodel"});
      if (model && plain(model->Scalar()) == "none") return;
      fail("{}: it has no distortion_coefficients; is it cut off?", path_);
    }
    const std::vector<double> terms = numbers_of(*node);
    const size_t count = terms.size();
    if (result_.is_fisheye && count != kFisheyeTerms.size())
      refuse(*node, formatted("a fisheye has 4 distortion coefficients, not {}", count));
    if (std::ranges::count(std::array<size_t, 6>{0, 4, 5, 8, 12, 14}, count) == 0)
      refuse(*node, formatted("a pinhole has 4, 5, 8, 12 or 14 distortion coefficients, not {}", count));
    if (std::ranges::any_of(terms, [](double term) { return std::abs(term) > 1e4; }))
      refuse(*node, "a distortion coefficient is past the limit of 10000");
    if (count == 4 && !said && !is_fisheye) {
      result_.warnings.push_back(
          formatted("{}: four coefficients and no model are taken for k1, k2, p1 and p2; for a fisheye's, "
                    "add model=fisheye",
                    place(*node)));
    }
    for (size_t i = 0; i < count; ++i)
      result_.values[result_.is_fisheye ? kFisheyeTerms.at(i) : kPinholeTerms.at(i)] = terms[i];
  }

  const std::string path_;
  Calibration result_;
};

}  // namespace

std::shared_ptr<const Calibration> read_calibration(const std::string& path, const std::string& camera,
                                                    bool is_fisheye) {
  Reader reader(path);
  const auto result =
      std::make_shared<Calibration>(reader.read(reader.choose_camera(reader.parse(), camera), is_fisheye));
  result->summary =
      formatted("{}: a {} camera{}", path, result->is_fisheye ? "fisheye" : "pinhole",
                result->size ? formatted(" of {}x{}", result->size->width, result->size->height) : "");
  return result;
}

}  // namespace cupost::filters::lens
