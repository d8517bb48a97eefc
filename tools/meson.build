subdir('vulkan_client')
subdir('display')
