project('cupost', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
root_include = include_directories('.')

# Designated initialisers leave the rest of a Vulkan structure zero on purpose.
add_project_arguments('-Wno-missing-field-initializers', '-DFMT_HEADER_ONLY', language: 'cpp')

# The layer is a guest in other programs, so it carries its own hidden spdlog, fmt and C++ runtime
# and takes only headers from these packages.
threads = dependency('threads')
dl = cpp.find_library('dl', required: false)
spdlog_headers = dependency('spdlog').partial_dependency(includes: true)
json = dependency('nlohmann_json')
vulkan = dependency('vulkan')
vulkan_headers = vulkan.partial_dependency(compile_args: true, includes: true)
guest_link_args = ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic']

subdir('common')
subdir('cuda')
subdir('layer')
subdir('manifest')
subdir('tools')
subdir('docs')
if get_option('tests')
  subdir('tests')
endif

summary('routes', nvcc.found() ? 'interop, inline, cpu' : 'cpu ONLY: no nvcc, so no GPU route')
