paint_shader = custom_target('paint', input: 'paint.comp', output: 'paint.h',
  command: [glslang, '--quiet', '-V', '--vn', 'paint', '-o', '@OUTPUT@', '@INPUT@'])
executable('play_script', 'commands.cpp', 'objects.cpp', paint_shader,
  dependencies: [config, engine, vulkan_client], install: true, install_dir: test_programs)
