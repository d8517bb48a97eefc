# Only the toolkit's headers are used: libcuda is opened at run time.
toolkit_folder = run_command('sh', '-c', 'dirname "$(dirname "$(readlink -f "$1")")"', 'sh', nvcc.full_path(),
                             check: true).stdout().strip()
cuda_headers = declare_dependency(
  compile_args: toolkit_folder.startswith('/usr/lib') or toolkit_folder == '/usr'
                ? [] : ['-isystem', toolkit_folder / 'include'])

driver_sources = files('api.cpp', 'context.cpp', 'gpu_executor.cpp', 'launcher.cpp', 'picture_runner.cpp')

# Turing lacks some of the instructions, so it has a source of its own. The included PTX is for later GPUs.
gencode = ['-gencode', 'arch=compute_80,code=compute_80']
foreach architecture : get_option('gpu_architectures')
  gencode += ['-gencode', 'arch=compute_@0@,code=sm_@1@'.format(architecture == '75' ? '75' : '80', architecture)]
endforeach
modules = {'cupost_fatbin': '../filters/kernels.cu', 'cupost_network_fatbin': '../filters/network/kernels/kernels.cu',
           'cupost_texel_fatbin': '../filters/texel/kernels.cu'}
foreach name, source : modules
  fatbin = custom_target(name,
    input: source, output: name, depfile: name + '.d',
    command: [nvcc, '-fatbin', '-std=c++20', '--use_fast_math', '--threads', '0', gencode,
              get_option('werror') ? ['-Werror', 'all-warnings'] : [],
              '-I', meson.project_source_root(), '-I', all_filters_folder,
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  driver_sources += custom_target(name + '.o',
    input: ['../filters/embed.S', fatbin], output: name + '.o',
    command: [cpp.cmd_array()[-1], '-c', '-DFATBIN="@INPUT1@"', '-DBEGIN=@0@_begin'.format(name),
              '-DEND=@0@_end'.format(name), '-o', '@OUTPUT@', '@INPUT0@'])
endforeach
