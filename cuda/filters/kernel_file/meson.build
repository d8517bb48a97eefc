# The assembler lists the files that it takes in, so a changed header is embedded again.
kernel_headers = custom_target('kernel_headers.o',
  input: 'embed.s', output: 'kernel_headers.o', depfile: 'kernel_headers.d',
  command: [find_program('as'), '-I', meson.project_source_root(), '--MD', '@DEPFILE@',
            '-o', '@OUTPUT@', '@INPUT@'])

kernel_file_sources = [
  files('cache.cpp', 'compiler.cpp', 'declarations.cpp', 'kernel_filter.cpp', 'kernel_module.cpp', 'nvrtc.cpp',
        'nvrtc_search.cpp', 'program_text.cpp', 'source.cpp', 'usage.cpp'),
  kernel_headers]
