bench_sources = files(
  'camera_client.cpp', 'client.cpp', 'frame_times.cpp', 'main.cpp', 'recording_client.cpp', 'report.cpp', 'workload.cpp')
if nvcc.found()
  bench_sources += files('bare_switch.cpp', 'kernel_times.cpp', 'npp.cpp')
endif
foreach shader : ['cas.comp', 'point.vert', 'scene.comp']
  name = shader.split('.')[0]
  bench_sources += custom_target(name + '.h', input: shader, output: name + '.h',
    command: [glslang, '--quiet', '-V', '--vn', name + '_spirv', '-o', '@OUTPUT@', '@INPUT@'])
endforeach

# Parsing a few arguments needs no speed, and CLI11 compiles several times faster without it.
bench_arguments = static_library('cupost_bench_arguments', 'arguments.cpp',
  override_options: ['optimization=0'],
  dependencies: [cli11, vulkan_names])

executable('cupost-bench', bench_sources,
  link_with: bench_arguments,
  dependencies: [all_image_files, config, dl, engine, launching, vulkan_client],
  install: true, install_dir: get_option('libexecdir') / 'cupost')

install_data('../../docs/filters/coffee.png', rename: 'photograph.png',
  install_dir: get_option('datadir') / 'cupost')
