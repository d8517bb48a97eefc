executable('unit_tests',
  'display_names_test.cpp',
  dependencies: [
    dependency('gtest', main: true),
    vulkan_names,
  ],
  install: true, install_dir: test_programs)
