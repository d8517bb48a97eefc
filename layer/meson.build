subdir('config')
