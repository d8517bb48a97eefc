scene_sources = files('analyzer.cpp', 'depth_choice.cpp', 'objects.cpp', 'open_pass.cpp', 'pipelines.cpp',
  'recorder.cpp', 'scene.cpp', 'snapshots.cpp')

foreach name, shader : {
  'capture_depth': ['capture.comp', '-DTEXTURE=texture2D', '-DFORMAT=r32f'],
  'capture_samples': ['capture.comp', '-DTEXTURE=texture2DMS', '-DFORMAT=r32f'],
  'capture_color': ['capture.comp', '-DTEXTURE=texture2D', '-DFORMAT=rgba8'],
  'capture_rows': ['capture_rows.comp', '-DTEXTURE', '-DFORMAT'],
  'write_scene': ['write_scene.comp', '-DTEXTURE', '-DFORMAT'],
}
  scene_sources += custom_target(name, input: shader[0], output: name + '.h',
    depend_files: ['rows.glsl', 'srgb.glsl'],
    command: [glslang, '--quiet', '-V', shader[1], shader[2], '--vn', name + '_spirv', '-o', '@OUTPUT@', '@INPUT@'])
endforeach
