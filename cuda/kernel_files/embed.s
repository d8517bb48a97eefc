/* Puts the headers that kernel files are compiled with into the program: a name, a zero, a text, a zero, and
   so on, up to an empty name. */
  .macro header name, path
  .asciz "\name"
  .incbin "\path"
  .byte 0
  .endm

  .section .rodata
  .globl cupost_kernel_headers
  .hidden cupost_kernel_headers
cupost_kernel_headers:
  header "cupost/kernel.cuh", "cuda/include/cupost/kernel.cuh"
  header "cupost/vectors.cuh", "cuda/include/cupost/vectors.cuh"
  header "cupost/detail/kernel_arguments.h", "cuda/include/cupost/detail/kernel_arguments.h"
  header "cupost/detail/runtime.cuh", "cuda/kernel_files/runtime.cuh"
  header "cupost/detail/entry.cuh", "cuda/kernel_files/entry.cuh"
  header "cuda/kernels/arguments.hpp", "cuda/kernels/arguments.hpp"
  header "cuda/kernels/image_access.cuh", "cuda/kernels/image_access.cuh"
  header "cuda/kernels/portable.hpp", "cuda/kernels/portable.hpp"
  .byte 0
  .section .note.GNU-stack, "", @progbits
