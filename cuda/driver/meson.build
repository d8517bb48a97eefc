# Only the toolkit's headers are used: libcuda is opened at run time.
toolkit_folder = run_command('sh', '-c', 'dirname "$(dirname "$(readlink -f "$1")")"', 'sh', nvcc.full_path(),
                             check: true).stdout().strip()
cuda_headers = declare_dependency(
  compile_args: toolkit_folder.startswith('/usr/lib') or toolkit_folder == '/usr'
                ? [] : ['-isystem', toolkit_folder / 'include'])

# All machine code comes from one PTX, which newer GPUs compile for themselves.
gencode = ['-gencode', 'arch=compute_75,code=compute_75']
foreach architecture : get_option('gpu_architectures')
  gencode += ['-gencode', 'arch=compute_75,code=sm_' + architecture]
endforeach
fatbin = custom_target('kernels.fatbin',
  input: '../filters/kernels.cu', output: 'kernels.fatbin', depfile: 'kernels.d',
  command: [nvcc, '-fatbin', '-std=c++20', '--use_fast_math', '--threads', '0', gencode,
            get_option('werror') ? ['-Werror', 'all-warnings'] : [],
            '-I', meson.project_source_root(), '-I', all_filters_folder,
            '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
embedded_fatbin = custom_target('kernels.o',
  input: ['../filters/embed.S', fatbin], output: 'kernels.o',
  command: [cpp.cmd_array()[-1], '-c', '-DFATBIN="@INPUT1@"', '-o', '@OUTPUT@', '@INPUT0@'])

driver_sources = [files('api.cpp', 'context.cpp', 'gpu_executor.cpp', 'picture_runner.cpp'), embedded_fatbin]
