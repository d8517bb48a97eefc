sharing_sources = files(
  'buffers.cpp', 'exchange.cpp', 'peer.cpp', 'remote_exchange.cpp', 'remote_filter.cpp', 'server.cpp',
  'settings.cpp', 'shared_memory.cpp', 'tap_exchange.cpp', 'tap_filter.cpp')
