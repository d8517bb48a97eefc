// Puts the compiled kernels, the file FATBIN, into the program.
  .section .rodata
  .balign 64
  .globl cupost_fatbin_begin, cupost_fatbin_end
  .hidden cupost_fatbin_begin, cupost_fatbin_end
cupost_fatbin_begin:
  .incbin FATBIN
cupost_fatbin_end:
  .section .note.GNU-stack, "", @progbits
