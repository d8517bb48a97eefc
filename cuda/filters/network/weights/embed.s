/* Puts the models that tools/training makes into the program. */
  .macro model name
  .globl cupost_\name\()_begin, cupost_\name\()_end
  .hidden cupost_\name\()_begin, cupost_\name\()_end
cupost_\name\()_begin:
  .incbin "cuda/filters/network/weights/\name\().onnx"
cupost_\name\()_end:
  .endm

  .section .rodata
  model upscale
  model antialias
  .section .note.GNU-stack, "", @progbits
