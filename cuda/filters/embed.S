// Puts compiled kernels, the file FATBIN, into the program between the symbols BEGIN and END.
  .section .rodata
  .balign 64
  .globl BEGIN, END
  .hidden BEGIN, END
BEGIN:
  .incbin FATBIN
END:
  .section .note.GNU-stack, "", @progbits
