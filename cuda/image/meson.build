# An application's own libpng or zlib, of whatever version, would take the place of a shared one. So the
# layer carries hidden copies wherever the system has archives that can go into a shared library.
png_archives = [cpp.find_library('png16', static: true, required: false, has_headers: 'png.h'),
                cpp.find_library('z', static: true, required: false)]
png_is_private = png_archives[0].found() and png_archives[1].found() and cpp.links(
  '#include <png.h>\nvoid f(png_structp p) { png_read_row(p, 0, 0); png_write_row(p, 0); }',
  args: ['-shared', '-fPIC'] + guest_link_args, dependencies: png_archives, name: 'libpng in a shared library')
png = png_is_private ? png_archives : [dependency('libpng')]

image_files = declare_dependency(
  link_with: static_library('cupost_png', 'png.cpp', dependencies: [base, png]),
  dependencies: [base, png])

# Debian and Ubuntu give libjpeg different names at run time; with the archive, one build serves both.
jpeg = cpp.find_library('jpeg', static: true, required: false)
if not jpeg.found()
  jpeg = dependency('libjpeg')
endif

all_image_files = declare_dependency(
  link_with: static_library('cupost_images', 'image_file.cpp', 'jpeg.cpp', dependencies: [image_files, jpeg]),
  dependencies: [image_files, jpeg])
