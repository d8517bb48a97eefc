nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

base_library = static_library('cupost_base',
  'base/file_writing.cpp', 'base/files.cpp', 'base/fork.cpp', 'base/log.cpp', 'base/streams.cpp', 'base/text.cpp',
  cpp_args: ['-DSPDLOG_FMT_EXTERNAL'],
  include_directories: root_include,
  dependencies: [spdlog_headers, threads])
base = declare_dependency(
  link_with: base_library, include_directories: root_include, dependencies: [spdlog_headers, threads])

forced_unwind = declare_dependency(
  sources: files('base/forced_unwind.cpp'), link_args: '-Wl,--wrap=__gxx_personality_v0')

subdir('image')
subdir('filters')

cuda_headers = declare_dependency()
driver_sources = []
if nvcc.found()
  subdir('driver')
else
  warning('nvcc was not found: this build has the cpu route ONLY, and cannot filter on a GPU.')
endif
cuda_switch = declare_dependency(compile_args: '-DCUPOST_HAS_CUDA=@0@'.format(nvcc.found().to_int()))

subdir('kernel_files')
subdir('plugins')
subdir('tap')
subdir('include')
subdir('examples')

# The loops over pixels are useless unless vectorised, whatever the build type.
host_loops = static_library('cupost_host_loops', 'host/codecs.cpp', 'host/stage_rows.cpp',
  cpp_args: ['-fno-math-errno', '-fno-trapping-math', '-ffp-contract=fast'],
  override_options: ['optimization=3'],
  include_directories: [root_include, all_filters_include])

engine_dependencies = [base, image_files, dl, cuda_headers, cuda_switch]
engine = declare_dependency(
  link_with: static_library('cupost_engine',
    'host/host_executor.cpp', 'host/workers.cpp',
    'model/filter.cpp', 'model/memory_budget.cpp', 'model/plan.cpp', 'model/plan_builder.cpp', 'model/registry.cpp',
    filter_sources, driver_sources, kernel_file_sources, plugin_sources, tap_sources,
    include_directories: all_filters_include, link_with: host_loops,
    dependencies: [engine_dependencies, json]),
  dependencies: engine_dependencies)
