small_layer_exports = meson.project_source_root() / 'layer/exports.map'
# Stays loaded, because its log would leak each time that the loader let go of it.
small_layer_link_args = guest_link_args + ['-Wl,--version-script=' + small_layer_exports, '-Wl,-z,nodelete']

shared_module('VkLayer_cupost_display',
  'capture.cpp', 'device_hooks.cpp', 'layer.cpp', 'settings.cpp', 'state.cpp', 'surface_hooks.cpp',
  'swapchain.cpp',
  dependencies: [forced_unwind, image_files, vulkan_names],
  link_args: small_layer_link_args,
  link_depends: small_layer_exports,
  install: true)

# A data folder of its own, named last in XDG_DATA_DIRS, puts it below every other layer on any loader.
# The library's path is relative, so that an installed copy can be moved.
display_manifests = get_option('datadir') / 'cupost/display/vulkan/explicit_layer.d'
back_to_prefix = ''
foreach folder : display_manifests.split('/')
  back_to_prefix += '../'
endforeach
configure_file(input: 'manifest.json.in', output: 'VkLayer_cupost_display.json',
  configuration: {'LIBRARY': back_to_prefix / get_option('libdir') / 'libVkLayer_cupost_display.so'},
  install_dir: display_manifests)
