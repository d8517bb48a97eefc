executable('present_frames', 'present_frames.cpp',
  dependencies: vulkan_client, install: true, install_dir: test_programs)
executable('count_allocations', 'count_allocations.cpp',
  dependencies: [vulkan_client, dl], install: true, install_dir: test_programs)

# Like many games, it has a C++ runtime, spdlog and fmt of its own, and exports them.
executable('scenario',
  'scenarios/chain.cpp', 'scenarios/driven.cpp', 'scenarios/guest.cpp', 'scenarios/images.cpp',
  'scenarios/lifetimes.cpp', 'scenarios/presenting.cpp', 'scenarios/scenario.cpp', 'scenarios/sizes.cpp',
  dependencies: [vulkan_window, dl], link_whole: base_library, link_args: '-static-libstdc++',
  export_dynamic: true, install: true, install_dir: test_programs)
executable('run_chains', 'run_chains.cpp',
  dependencies: [config, engine], install: true, install_dir: test_programs)
subdir('script')
subdir('game')
