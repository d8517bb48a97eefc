# Loader 1.3.239 ignores VK_INSTANCE_LAYERS for an implicit layer that has an enable variable, so there is an
# explicit manifest too. It has the same name: under two names the library would be in the chain twice.
configure_file(input: '../layer.json.in', output: 'VkLayer_cupost.json',
  configuration: {'LIBRARY': layer_library, 'SWITCHES': ''},
  install_dir: manifest_folder / 'explicit_layer.d')
