#include "cuda/filters/compiling/nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <memory>

#include "common/text.hpp"
#include "cuda/filters/compiling/headers.hpp"
#include "cuda/filters/compiling/nvrtc_search.hpp"

namespace cupost::nvrtc {
namespace {

using Program = void*;
constexpr int kCompilationError = 6;

/// The few functions that are needed, declared here so that a build without the toolkit has them too.
class Library {
 public:
  Library() : handle_(open()) {
    resolve("nvrtcVersion", get_version);
    resolve("nvrtcGetErrorString", error_string);
    resolve("nvrtcGetNumSupportedArchs", architecture_count);
    resolve("nvrtcGetSupportedArchs", get_architectures);
    resolve("nvrtcCreateProgram", create);
    resolve("nvrtcDestroyProgram", destroy);
    resolve("nvrtcAddNameExpression", add_expression);
    resolve("nvrtcGetLoweredName", lowered_name);
    resolve("nvrtcCompileProgram", compile);
    resolve("nvrtcGetProgramLogSize", log.size);
    resolve("nvrtcGetProgramLog", log.get);
    resolve("nvrtcGetCUBINSize", cubin.size);
    resolve("nvrtcGetCUBIN", cubin.get);
    resolve("nvrtcGetPTXSize", ptx.size);
    resolve("nvrtcGetPTX", ptx.get);

    Dl_info info{};
    if (dladdr(reinterpret_cast<void*>(compile), &info) != 0) path = info.dli_fname;
    folder = path.substr(0, path.rfind('/') + 1);
    int major = 0;
    int minor = 0;
    check(get_version(&major, &minor));
    version = major * 10 + minor;
    // NVRTC opens its other half by name, which fails in a folder that the system does not search.
    const std::string builtins = formatted("{}libnvrtc-builtins.so.{}.{}", folder, major, minor);
    dlopen(follow_host_links(builtins).c_str(), RTLD_LAZY | RTLD_LOCAL);

    int count = 0;
    check(architecture_count(&count));
    architectures.resize(count);
    check(get_architectures(architectures.data()));
  }

  struct Output {
    int (*size)(Program, size_t*);
    int (*get)(Program, char*);
  };

  void check(int result) const {
    if (result != 0) fail("{} failed: {}", path, error_string(result));
  }

  std::string read(const Output& output, Program program) const {
    size_t size = 0;
    check(output.size(program, &size));
    std::string bytes(size, '\0');
    check(output.get(program, bytes.data()));
    return bytes;
  }

  int (*get_version)(int*, int*);
  const char* (*error_string)(int);
  int (*architecture_count)(int*);
  int (*get_architectures)(int*);
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy)(Program*);
  int (*add_expression)(Program, const char*);
  int (*lowered_name)(Program, const char*, const char**);
  int (*compile)(Program, int, const char* const*);
  Output log, cubin, ptx;

  std::string path;
  std::string folder;
  int version = 0;                 ///< such as 130
  std::vector<int> architectures;  ///< in rising order

 private:
  /// Never closed: it has exit handlers of its own.
  static void* open() {
    std::string cause;
    for (const std::string& candidate : candidate_paths()) {
      if (void* const handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL)) return handle;
      if (cause.empty()) cause = dlerror();
    }
    fail(
        "on a GPU, effects and kernel files need NVRTC, NVIDIA's run-time compiler, which was not found "
        "({}); install the CUDA "
        "toolkit, or `pip install nvidia-cuda-nvrtc` and set CUPOST_NVRTC to its libnvrtc.so.13",
        cause);
  }

  template <class Function>
  void resolve(const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
    if (function == nullptr) {
      fail("kernel files need NVRTC 12 or later, and the library found lacks {}", name);
    }
  }

  void* handle_;
};

const Library& library() {
  // Never destroyed: a reload may be compiling while the application exits.
  static const auto* const opened = new Library;
  return *opened;
}

}  // namespace

Result compile(const Job& job) {
  const Library& nvrtc = library();
  const auto newer = std::ranges::upper_bound(nvrtc.architectures, job.architecture);
  if (newer == nvrtc.architectures.begin()) fail("{} does not know sm_{}", nvrtc.path, job.architecture);
  const bool knows_gpu = *(newer - 1) == job.architecture;

  std::vector<std::string> options = job.options;
  options.insert(options.end(), {"-std=c++20", "--use_fast_math", "-default-device", "--ptxas-options=-v"});
  options.push_back(formatted("-arch=sm_{}", *(newer - 1)));
  options.push_back("-I" + nvrtc.folder + "../include");
  options.push_back("-I" + nvrtc.folder + "../include/cccl");
  // Left to itself, it would change the application's stack limit, and start CUDA to reach a cache.
  options.emplace_back("--modify-stack-limit=false");
  if (nvrtc.version >= 129) options.emplace_back("--no-cache");
  if (job.has_many_kernels && nvrtc.version >= 121) options.emplace_back("--split-compile=4");
  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());

  std::vector<const char*> names, texts;
  for (const compiling::Header& header : compiling::headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  Program program = nullptr;
  nvrtc.check(nvrtc.create(&program, job.text.c_str(), job.name.c_str(), static_cast<int>(names.size()),
                           texts.data(), names.data()));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, nvrtc.destroy);
  if (!job.expression.empty()) nvrtc.check(nvrtc.add_expression(program, job.expression.c_str()));
  const int status = nvrtc.compile(program, static_cast<int>(words.size()), words.data());

  Result result{.log = nvrtc.read(nvrtc.log, program), .library = nvrtc.path};
  std::erase(result.log, '\0');
  if (status != 0) {
    if (status != kCompilationError) result.log += formatted("\nerror: {}", nvrtc.error_string(status));
    return result;
  }
  result.ptx = nvrtc.read(nvrtc.ptx, program);
  result.code = knows_gpu ? nvrtc.read(nvrtc.cubin, program) : result.ptx;
  if (!job.expression.empty()) {
    const char* symbol = nullptr;
    nvrtc.check(nvrtc.lowered_name(program, job.expression.c_str(), &symbol));
    result.symbol = symbol;
  }
  return result;
}

}  // namespace cupost::nvrtc
