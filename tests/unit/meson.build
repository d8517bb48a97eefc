executable('unit_tests',
  'display_names_test.cpp',
  'graph_test.cpp',
  'input_test.cpp',
  'remote_test.cpp',
  'submit_analyzer_test.cpp',
  'tap_test.cpp',
  dependencies: [
    dependency('gtest', main: true),
    fuzz_targets,
    tracking,
    vulkan_names,
  ],
  install: true, install_dir: test_programs)
