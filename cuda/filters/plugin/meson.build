plugin_sources = files('library.cpp', 'options.cpp', 'plugin_filter.cpp')
