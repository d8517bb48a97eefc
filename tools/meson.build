subdir('vulkan_client')
subdir('display')
subdir('cli')
subdir('bench')
