subdir('config')
subdir('control')
