# The registry is installed with the headers, and so has their version.
vulkan_registry = vulkan.get_variable(pkgconfig: 'includedir', default_value: '/usr/include') / '../share/vulkan/registry/vk.xml'

structure_sizes = custom_target('structure_sizes', input: ['structure_sizes.py', vulkan_registry],
  output: 'structure_sizes.hpp', command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])
