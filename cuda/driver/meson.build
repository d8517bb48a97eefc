# Only the toolkit's headers are used: libcuda is opened at run time.
toolkit_folder = run_command('sh', '-c', 'dirname "$(dirname "$(readlink -f "$1")")"', 'sh', nvcc.full_path(),
                             check: true).stdout().strip()
cuda_headers = declare_dependency(
  compile_args: toolkit_folder.startswith('/usr/lib') or toolkit_folder == '/usr'
                ? [] : ['-isystem', toolkit_folder / 'include'])

driver_sources = files('api.cpp', 'context.cpp', 'gpu_executor.cpp', 'picture_runner.cpp')

# Each module's source, and the PTX that GPUs after Turing get their machine code from, or compile for themselves.
# Networks use an instruction that Turing lacks.
modules = {'cupost_fatbin': ['../filters/kernels.cu', '75'],
           'cupost_network_fatbin': ['../filters/network/kernels/kernels.cu', '80']}
foreach name, module : modules
  gencode = ['-gencode', 'arch=compute_@0@,code=compute_@0@'.format(module[1])]
  foreach architecture : get_option('gpu_architectures')
    gencode += ['-gencode', 'arch=compute_@0@,code=sm_@1@'.format(architecture == '75' ? '75' : module[1], architecture)]
  endforeach
  fatbin = custom_target(name,
    input: module[0], output: name, depfile: name + '.d',
    command: [nvcc, '-fatbin', '-std=c++20', '--use_fast_math', '--threads', '0', gencode,
              get_option('werror') ? ['-Werror', 'all-warnings'] : [],
              '-I', meson.project_source_root(), '-I', all_filters_folder,
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  driver_sources += custom_target(name + '.o',
    input: ['../filters/embed.S', fatbin], output: name + '.o',
    command: [cpp.cmd_array()[-1], '-c', '-DFATBIN="@INPUT1@"', '-DBEGIN=@0@_begin'.format(name),
              '-DEND=@0@_end'.format(name), '-o', '@OUTPUT@', '@INPUT0@'])
endforeach
