// The least that a draw needs.
#version 450

void main() { gl_Position = vec4(0); }
