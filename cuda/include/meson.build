install_subdir('cupost', install_dir: get_option('includedir'))

# The prefix is given from the file's own place, so that an installation can be moved.
pkgconfig_folder = get_option('datadir') / 'pkgconfig'
prefix_from_there = '${pcfiledir}'
foreach level : pkgconfig_folder.split('/')
  prefix_from_there += '/..'
endforeach
configure_file(input: 'cupost.pc.in', output: 'cupost.pc', install_dir: pkgconfig_folder, configuration: {
  'PREFIX': pkgconfig_folder.startswith('/') ? get_option('prefix') : prefix_from_there,
  'INCLUDEDIR': '${prefix}' / get_option('includedir'),
  'VERSION': meson.project_version()})
