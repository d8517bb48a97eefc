# The library's path is relative, so that an installed copy can be moved.
manifest_folder = get_option('datadir') / 'vulkan'
layer_library = '../'
foreach folder : manifest_folder.split('/')
  layer_library += '../'
endforeach
layer_library = layer_library / get_option('libdir') / 'libVkLayer_cupost.so'

# Layers come in the order of their manifests' folders, and all implicit ones before any explicit one. An overlay
# has to come after the filters. So there are more manifests, for VK_INSTANCE_LAYERS and for a folder that is searched
# earlier. The first of them that is enabled takes the others out of the chain.
by_switch = '"CUPOST": "1"'
by_name = '"VK_INSTANCE_LAYERS": "VK_LAYER_CUPOST_filters"'
early_folder = get_option('datadir') / 'cupost/early/vulkan'
foreach name, manifest : {
  'filters': ['', by_switch, manifest_folder, layer_library],
  'named': ['_named', by_name, manifest_folder, layer_library],
  'early': ['_early', by_switch, early_folder, '../../' + layer_library],
  'early_named': ['_early_named', by_name, early_folder, '../../' + layer_library],
}
  switches = ''',
    "enable_environment": { @0@ },
    "disable_environment": { "CUPOST_DISABLE": "1" }'''.format(manifest[1])
  configure_file(input: 'layer.json.in', output: 'VkLayer_cupost@0@.json'.format(manifest[0]),
    configuration: {'NAME': name, 'LIBRARY': manifest[3], 'SWITCHES': switches},
    install_dir: manifest[2] / 'implicit_layer.d')
endforeach
subdir('explicit')

install_subdir('presets', install_dir: get_option('datadir') / 'cupost')
