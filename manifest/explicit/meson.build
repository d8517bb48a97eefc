# Loader 1.3.239 ignores VK_INSTANCE_LAYERS for an implicit layer that has an enable variable, so there is an
# explicit manifest too.
configure_file(input: '../layer.json.in', output: 'VkLayer_cupost.json',
  configuration: {'NAME': 'filters', 'LIBRARY': layer_library, 'SWITCHES': ''},
  install_dir: manifest_folder / 'explicit_layer.d')
