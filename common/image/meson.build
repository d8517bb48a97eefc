# An application's own libpng or zlib, of whatever version, would take the place of a shared one, so the
# layer carries hidden copies where the system has archives. Debian's libpng archive refers to stderr in
# a way that a shared library cannot; it gets a variable of png.cpp instead.
png = [dependency('libpng')]
png_archive = run_command(cpp.cmd_array(), '-print-file-name=libpng16.a', check: true).stdout().strip()
zlib_archive = cpp.find_library('z', static: true, required: false)
objcopy = find_program('objcopy', required: false)
if png_archive.startswith('/') and zlib_archive.found() and objcopy.found()
  private_png = custom_target('private_png', input: png_archive, output: 'libcupost_libpng.a',
    command: [objcopy, '--redefine-sym', 'stderr=cupost_png_stderr', '@INPUT@', '@OUTPUT@'])
  png = [png[0].partial_dependency(compile_args: true),
         declare_dependency(link_with: private_png, dependencies: zlib_archive)]
endif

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
