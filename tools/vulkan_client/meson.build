vulkan_names = declare_dependency(
  link_with: static_library('cupost_vulkan_names', 'names.cpp', dependencies: format_names),
  dependencies: format_names)

vulkan_client = declare_dependency(
  link_with: static_library('cupost_vulkan_client', 'device.cpp', 'resources.cpp', 'swapchain.cpp',
                            dependencies: [base, vulkan]),
  dependencies: [vulkan_names, vulkan])

xcb = dependency('xcb')
vulkan_window = declare_dependency(
  link_with: static_library('cupost_vulkan_window', 'window.cpp', dependencies: [vulkan_client, xcb]),
  dependencies: [vulkan_client, xcb])
