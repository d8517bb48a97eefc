subdir('config')
subdir('control')

glslang = find_program('glslangValidator')
compose_shaders = []
foreach words : ['1', '2', '4']
  foreach result : ['0', '1']
    name = 'compose_@0@_@1@'.format(words, result)
    compose_shaders += custom_target(name, input: 'routes/compose.comp', output: name + '.h',
      command: [glslang, '--quiet', '-V', '-DWORDS=' + words, '-DRESULT=' + result, '--vn', name,
                '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
endforeach

layer_sources = files(
  'device.cpp', 'device_request.cpp', 'entry.cpp', 'exit_gate.cpp', 'instance.cpp',
  'process.cpp', 'reaper.cpp', 'statistics.cpp', 'target.cpp',
  'offscreen/attachments.cpp', 'offscreen/binary_signals.cpp', 'offscreen/catalog.cpp',
  'offscreen/command_hooks.cpp', 'offscreen/image_list.cpp', 'offscreen/image_request.cpp',
  'offscreen/image_target.cpp', 'offscreen/matching.cpp', 'offscreen/object_hooks.cpp',
  'offscreen/offscreen.cpp', 'offscreen/recorder.cpp', 'offscreen/recordings.cpp', 'offscreen/replay.cpp',
  'offscreen/report.cpp', 'offscreen/scheduler.cpp', 'offscreen/tracked_image.cpp', 'offscreen/work.cpp',
  'routes/composer.cpp', 'routes/cpu_route.cpp', 'routes/lane.cpp', 'routes/round.cpp', 'routes/route.cpp',
  'swapchain/camera.cpp', 'swapchain/hooks.cpp', 'swapchain/imageless.cpp', 'swapchain/presenter.cpp',
  'swapchain/real_swapchain.cpp', 'swapchain/swapchain.cpp', 'swapchain/swapchains.cpp',
  'vulkan/chain_copy.cpp', 'vulkan/commands.cpp', 'vulkan/resources.cpp')
if nvcc.found()
  layer_sources += files(
    'routes/cuda_imports.cpp', 'routes/inline_executor.cpp', 'routes/inline_resources.cpp',
    'routes/inline_route.cpp', 'routes/interop_route.cpp', 'routes/watchdog.cpp')
endif

# It stays loaded: it has an exit handler, and CUDA cannot be unloaded anyway.
shared_module('VkLayer_cupost', layer_sources, compose_shaders,
  dependencies: [config, control, engine, forced_unwind, vulkan_headers],
  link_args: guest_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
                                '-Wl,-z,nodelete', '-Wl,--no-undefined'],
  link_depends: 'exports.map',
  install: true)
