foreach folder : ['kernels', 'npp_plugin']
  install_subdir(folder, install_dir: get_option('datadir') / 'cupost/examples')
endforeach
