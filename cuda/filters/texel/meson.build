filter_sources += files('launches.cpp', 'planes.cpp')
