filter_sources += files('hud.cpp', 'launches.cpp', 'planes.cpp')
