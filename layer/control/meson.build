# libxcb is opened at run time, and only if the config names a toggle key.
xcb_headers = dependency('xcb').partial_dependency(compile_args: true, includes: true)

control_sources = files(
  'channel.cpp', 'control.cpp', 'endpoints.cpp', 'file_watcher.cpp', 'key_listener.cpp', 'keyboard.cpp',
  'load_notice.cpp', 'messages.cpp', 'toggle_key.cpp')

control = declare_dependency(
  link_with: static_library('cupost_control', control_sources,
    dependencies: [config, engine, x11_protocol, xcb_headers]),
  dependencies: [config, engine])
