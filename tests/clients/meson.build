executable('present_frames', 'present_frames.cpp',
  dependencies: vulkan_client, install: true, install_dir: test_programs)
