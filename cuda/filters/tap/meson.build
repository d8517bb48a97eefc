tap_sources = files('exchange.cpp', 'host_writer.cpp', 'server.cpp', 'tap_filter.cpp')
if nvcc.found()
  tap_sources += files('gpu_writer.cpp')
endif
