subdir('vulkan_client')
subdir('display')
subdir('cli')
subdir('native')
subdir('bench')

install_subdir('examples', install_dir: get_option('datadir') / 'cupost/examples/python', strip_directory: true)
