#include "cuda/filters/kernel_file/source.hpp"

#include <algorithm>
#include <cstdlib>

#include "common/files.hpp"
#include "common/text.hpp"

namespace cupost::kernel_files {
namespace {

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Empty where there is no such file.
std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

std::string read_text(const std::string& path) {
  const std::string bytes = read_file(path, kLargestSource);
  if (bytes.find('\0') != std::string::npos) fail("{}: is not text, or is UTF-16; save it as UTF-8", path);
  std::string text;
  for (size_t i = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r') {
      text += bytes[i];
    } else if (bytes[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

class Reader {
 public:
  explicit Reader(Source& source) : source_(source) {}

  void read(const std::string& path) {
    if (source_.files.size() > kMostHeaders) {
      fail("{}: includes more than the limit of {} headers of its own", source_.path(), kMostHeaders);
    }
    seen_.push_back(real_path(path));
    source_.files.push_back({path});
    source_.files.back().text = read_text(path);
    for (const std::string& name :
         parse_declarations(source_.files.back().text, path, source_.declarations)) {
      include(name, path);
    }
  }

 private:
  /// Looks where the compiler will. What is not found belongs to cupost or to the toolkit.
  void include(const std::string& name, const std::string& includer) {
    for (const std::string& folder : {folder_of(includer), source_.folder()}) {
      const std::string path = name.starts_with('/') ? name : folder + name;
      const std::string real = real_path(path);
      if (real.empty() || real == real_path(folder)) continue;
      if (std::ranges::count(seen_, real) == 0) read(path);
      return;
    }
  }

  Source& source_;
  std::vector<std::string> seen_;
};

void check_form(const Source& source) {
  const Declarations& found = source.declarations;
  if (!found.has_process && !found.has_shade) {
    fail(
        "{}: defines neither `__device__ float4 shade(const cupost::Frame& frame, int x, int y)` nor "
        "`__global__ void process(cupost::Frame frame)`",
        source.path());
  }
  if (!found.has_process && (found.block || found.tile)) {
    fail("{}: CUPOST_BLOCK and CUPOST_TILE are for a `__global__ void process`, and the file has none",
         source.path());
  }
}

}  // namespace

std::string Source::folder() const { return folder_of(path()); }

std::vector<std::string> Source::headers() const {
  std::vector<std::string> paths;
  for (size_t i = 1; i < files.size(); ++i) paths.push_back(files[i].path);
  return paths;
}

size_t Source::hash() const {
  std::string all;
  for (const SourceFile& file : files) all += file.path + file.text;
  return std::hash<std::string>()(all);
}

Source read_source(const std::string& path) {
  Source source;
  try {
    Reader(source).read(path);
    check_form(source);
  } catch (const Error& error) {
    throw AssetError(error.what(), source.headers());
  }
  return source;
}

}  // namespace cupost::kernel_files
