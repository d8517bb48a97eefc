# The library's path is relative, so that an installed copy can be moved.
manifest_folder = get_option('datadir') / 'vulkan'
layer_library = '../'
foreach folder : manifest_folder.split('/')
  layer_library += '../'
endforeach
layer_library = layer_library / get_option('libdir') / 'libVkLayer_cupost.so'

switches = ''',
    "enable_environment": { "CUPOST": "1" },
    "disable_environment": { "CUPOST_DISABLE": "1" }'''
configure_file(input: 'layer.json.in', output: 'VkLayer_cupost.json',
  configuration: {'LIBRARY': layer_library, 'SWITCHES': switches},
  install_dir: manifest_folder / 'implicit_layer.d')
subdir('explicit')

install_subdir('presets', install_dir: get_option('datadir') / 'cupost')
