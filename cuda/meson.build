nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

base_library = static_library('cupost_base',
  'base/files.cpp', 'base/log.cpp', 'base/text.cpp',
  cpp_args: ['-DSPDLOG_FMT_EXTERNAL'],
  include_directories: root_include,
  dependencies: [spdlog_headers, threads])
base = declare_dependency(
  link_with: base_library, include_directories: root_include, dependencies: [spdlog_headers, threads])

subdir('image')
