compose_shaders = []
foreach words : ['1', '2', '4']
  foreach result : ['0', '1']
    name = 'compose_@0@_@1@'.format(words, result)
    compose_shaders += custom_target(name, input: 'compose.comp', output: name + '.h',
      depend_files: ['result_header.h', 'stretch.glsl'],
      command: [glslang, '--quiet', '-V', '-DWORDS=' + words, '-DRESULT=' + result, '--vn', name,
                '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
endforeach
