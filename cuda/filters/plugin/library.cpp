#include "cuda/filters/plugin/library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

#include "common/files.hpp"
#include "common/fork.hpp"
#include "common/text.hpp"

namespace cupost::plugins {
namespace {

constexpr size_t kLargestPlugin = size_t{1} << 30;

/// The system's loader maps a library without looking at its size, and one that the linker is still writing
/// would end the application with SIGBUS.
void require_whole_library(const std::string& path, std::string_view bytes) {
  Elf64_Ehdr header{};
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof header) {
    fail("{}: is not a shared library; build it with -shared -fPIC", path);
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) fail("{}: is not a 64-bit library", path);
  const auto require_within = [&](uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) fail("{}: is cut off", path);
  };
  require_within(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  require_within(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, bytes.data() + header.e_phoff + i * sizeof segment, sizeof segment);
    require_within(segment.p_offset, segment.p_filesz);
  }
}

/// The loader gives the old library for a name that it has seen, so each build gets a spelling of its own.
void* open_anew(std::string path, size_t serial) {
  path.insert(path.rfind('/'), serial, '/');
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

/// From a private copy, so that `cp` over the file does not change code that is running. A library that
/// finds others through $ORIGIN has to be loaded where it lies.
void* open_library(const std::string& path, std::string_view bytes, size_t serial) {
  require_whole_library(path, bytes);
  if (bytes.find("$ORIGIN") == std::string_view::npos && bytes.find("${ORIGIN}") == std::string_view::npos) {
    UniqueFd copy(memfd_create("cupost-plugin", MFD_CLOEXEC));
    if (copy && write_all(copy.get(), bytes)) {
      if (void* const library = open_anew(formatted("/proc/{}/fd/{}", getpid(), copy.get()), serial)) {
        copy.release();  // debuggers read the symbols through it
        return library;
      }
    }
  }
  void* const library = open_anew(path, serial);
  if (library == nullptr) fail("{}: cannot be loaded: {}", path, dlerror());
  return library;
}

const CupostPlugin& plugin_in(void* library, const std::string& path) {
  const auto entry = reinterpret_cast<decltype(&cupost_plugin)>(dlsym(library, "cupost_plugin"));
  if (entry == nullptr) fail("{}: does not export cupost_plugin(), which <cupost/plugin.h> declares", path);
  const CupostPlugin* const plugin = entry();
  if (plugin == nullptr) fail("{}: cupost_plugin() returned null", path);
  if (plugin->version < 1 || plugin->version > CUPOST_PLUGIN_VERSION) {
    fail("{}: has plugin version {}, and this cupost knows up to {}; rebuild it or update cupost", path,
         plugin->version, CUPOST_PLUGIN_VERSION);
  }
  if (plugin->format != CUPOST_FORMAT_RGBA8 && plugin->format != CUPOST_FORMAT_RGBA32F) {
    fail("{}: asks for format {}, not CUPOST_FORMAT_RGBA8 or CUPOST_FORMAT_RGBA32F", path, plugin->format);
  }
  if ((plugin->flags & ~(CUPOST_PLUGIN_RUNS_ON_HOST | CUPOST_PLUGIN_READS_DEPTH)) != 0) {
    fail("{}: has unknown flags {}", path, plugin->flags);
  }
  if (plugin->process == nullptr) fail("{}: has no process function", path);
  return *plugin;
}

}  // namespace

const CupostPlugin& open_plugin(const std::string& path) {
  struct Loaded {
    std::mutex mutex;
    std::map<std::pair<std::string, size_t>, void*> libraries;  // by path and hash of the contents
  };
  Loaded& loaded = per_process<Loaded>();
  static std::atomic<size_t> opened = 0;  // by a parent too

  const std::string bytes = read_file(path, kLargestPlugin);
  const std::pair build{path, std::hash<std::string>()(bytes)};
  const std::lock_guard lock(loaded.mutex);
  if (!loaded.libraries.contains(build)) {
    loaded.libraries.emplace(build, open_library(path, bytes, opened++));
  }
  return plugin_in(loaded.libraries.at(build), path);
}

}  // namespace cupost::plugins
