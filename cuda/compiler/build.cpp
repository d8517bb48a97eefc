// From CUDA source to machine code: with NVRTC for a GPU, and with the machine's C++ compiler for the host.
#include <filesystem>

#include "common/paths.hpp"
#include "common/quiet_child.hpp"
#include "common/spelling.hpp"
#include "common/temporary_folder.hpp"
#include "common/text.hpp"
#include "cuda/compiler/commands.hpp"
#include "cuda/filters/compiling/headers.hpp"
#include "cuda/filters/compiling/nvrtc.hpp"

namespace cupost::compiler {
namespace {

[[noreturn]] void refuse(const std::string& name, const char* what, const std::string& log) {
  std::vector<std::string> errors;
  for (const std::string& line : split(log, '\n')) {
    if (errors.size() < 5 &&
        (line.find("error") != std::string::npos || line.find("undefined") != std::string::npos))
      errors.push_back(line);
  }
  fail("{}: does not compile for {}: {}", name, what,
       errors.empty() ? log.substr(0, 400) : joined(errors, "; "));
}

std::string build_for_host(const std::string& name, const std::string& text, const Fields& options) {
  const TemporaryFolder folder;
  for (const compiling::Header& header : compiling::headers()) {
    std::filesystem::create_directories(folder_of(folder.file(header.name)));
    write_file_atomically(folder.file(header.name), header.text);
  }
  write_file_atomically(folder.file("kernel.cpp"), text);
  const std::string named = environment("CUPOST_CXX");
  Fields command{named.empty() ? "c++" : named,
                 "-std=c++20",
                 "-O1",
                 "-shared",
                 "-fPIC",
                 "-w",
                 "-fpermissive",
                 "-Wno-narrowing",
                 "-fvisibility=hidden",
                 "-fno-exceptions",
                 "-fno-strict-aliasing",
                 "-fno-math-errno",
                 "-fno-threadsafe-statics",
                 "-Wl,--no-undefined",
                 "-Wl,--as-needed",
                 "-I" + folder.file(""),
                 "-include",
                 "cuda/filters/compiling/cuda_on_host.cuh",
                 folder.file("kernel.cpp"),
                 "-o",
                 folder.file("kernel.so")};
  command.insert(command.end(), options.begin(), options.end());
  ChildOutcome outcome;
  try {
    outcome = run_quietly(command, "");
  } catch (const Error& error) {
    fail("{}: the cpu route needs a C++ compiler for it ({}); install g++, or name one in CUPOST_CXX", name,
         error.what());
  }
  if (outcome.status != 0) refuse(name, "the cpu route", outcome.errors);
  return read_file(folder.file("kernel.so"), size_t{64} << 20);
}

}  // namespace

std::string build(const std::string& name, const std::string& text, int architecture, const Fields& options) {
  if (architecture == compiling::kHost) return build_for_host(name, text, options);
  nvrtc::Result result;
  try {
    result = nvrtc::compile({.name = "effect.cu",
                             .text = text,
                             .options = options,
                             .architecture = architecture,
                             .has_many_kernels = true});
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  if (!result.code) refuse(name, "the GPU", result.log);
  return *std::move(result.code);
}

}  // namespace cupost::compiler
