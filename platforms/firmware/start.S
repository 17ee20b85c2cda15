// Gives each hart a stack and a trap handler, calls main, and exits with its result. Memory starts
// as zeros, so .bss needs no clearing.
    .section .text.start, "ax"
    .globl _start
_start:
    csrr t0, mhartid
    slli t0, t0, 12
    la sp, stack_top
    sub sp, sp, t0
    la t0, trap_entry
    csrw mtvec, t0
    call main
    tail exit
