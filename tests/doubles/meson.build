# The tests name this folder in XDG_DATA_DIRS, and its `cuda` in LD_LIBRARY_PATH.
doubles = test_programs / 'doubles'

shared_module('VkLayer_cupost_test',
  'layer/fault_hooks.cpp', 'layer/layer.cpp', 'layer/properties.cpp', 'layer/queues.cpp', 'layer/sharing.cpp',
  include_directories: root_include, dependencies: [vulkan_headers, dl, threads],
  link_args: small_layer_link_args, install: true, install_dir: doubles)
install_data('layer/manifest.json', install_dir: doubles / 'vulkan/explicit_layer.d')

if nvcc.found()
  shared_module('cuda',
    'cuda/contexts.cpp', 'cuda/kernels.cpp', 'cuda/memory.cpp', 'cuda/streams.cpp', 'cuda/unsupported.cpp',
    name_suffix: 'so.1', dependencies: [engine, dl],
    link_args: guest_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'cuda/exports.map',
                                  '-Wl,-soname,libcuda.so.1', '-Wl,-z,nodelete'],
    install: true, install_dir: doubles / 'cuda')
endif
