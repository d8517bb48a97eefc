# The registry is installed with the headers, and so has their version.
vulkan_registry = vulkan.get_variable(pkgconfig: 'includedir', default_value: '/usr/include') / '../share/vulkan/registry/vk.xml'

structure_sizes = custom_target('structure_sizes', input: ['structure_sizes.py', vulkan_registry],
  output: 'structure_sizes.hpp', command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])

glslang = find_program('glslangValidator')
texel_shaders = []
foreach prefix : ['', 'u', 'i']
  foreach shape : ['2D', '2DMS']
    name = 'read_@0@texture@1@'.format(prefix, shape.to_lower())
    texel_shaders += custom_target(name, input: 'read_texels.comp', output: name + '.h',
      command: [glslang, '--quiet', '-V', '-DTEXTURE=@0@texture@1@'.format(prefix, shape),
                '-DTEXEL=@0@vec4'.format(prefix), '--vn', name, '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
endforeach
