network_weights = custom_target('network_weights.o',
  input: 'weights/embed.s', output: 'network_weights.o', depfile: 'network_weights.d',
  command: [find_program('as'), '-I', meson.project_source_root(), '--MD', '@DEPFILE@',
            '-o', '@OUTPUT@', '@INPUT@'])

network_sources = [
  files('launches.cpp', 'network.cpp', 'packing.cpp', 'planner.cpp', 'sampling.cpp', 'schedule.cpp'),
  network_weights]
