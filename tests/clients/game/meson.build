game_shaders = []
foreach name, shader : {'box_vertices': ['box.vert', '0'], 'box_colored': ['box.frag', '0'], 'box_sampled': ['box.frag', '1']}
  game_shaders += custom_target(name, input: shader[0], output: name + '.h',
    command: [glslang, '--quiet', '-V', '-DSAMPLES=' + shader[1], '--vn', name, '-o', '@OUTPUT@', '@INPUT@'])
endforeach
executable('game', 'game.cpp', 'painter.cpp', game_shaders,
  dependencies: [format_names, vulkan_client], install: true, install_dir: test_programs)
