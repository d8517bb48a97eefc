manual = get_option('datadir') / 'doc/cupost'
install_data('../LICENSE', install_dir: manual)
install_subdir('.', strip_directory: true, exclude_files: 'meson.build', install_dir: manual)
