# The Python package's compiled half. It is installed beside the layer, so that the package itself needs no compiler,
# and keeps to Python's stable interface, so that one file serves every version from 3.10 on.
python_headers = dependency('python3').partial_dependency(compile_args: true, includes: true)
cpp.has_header('dlpack/dlpack.h', required: true)

shared_module('native', 'array_chain.cpp', 'dlpack.cpp', 'hang_up_guard.cpp', 'module.cpp', 'array_device.cpp',
  name_prefix: '_', name_suffix: 'abi3.so',
  cpp_args: '-DPy_LIMITED_API=0x030A0000',
  dependencies: [config, engine, python_headers],
  link_args: guest_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete'],
  link_depends: 'exports.map',
  install: true, install_dir: get_option('libdir') / 'cupost')
