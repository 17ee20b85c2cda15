// Runs the instructions in body.inc, which a test generates. Each trap saves every register,
// reports through `on_trap`, and resumes.
    .option norelax
    .macro each_register operation
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    \operation x\n, 4 * \n(x31)
    .endr
    .endm

    .section .text.start, "ax"
    .globl _start, vectors
_start:
    la t0, frame
    csrw mscratch, t0
    la sp, stack_top
    call set_up
#include "body.inc"
    la sp, stack_top
    call finish

    .balign 64
vectors:
    .option norvc
    j trap
    .fill 2, 4, 0
    j trap
trap:
    csrrw x31, mscratch, x31
    each_register sw
    csrrw t0, mscratch, x31
    sw t0, 4 * 31(x31)
    la sp, stack_top
    mv a0, x31
    call on_trap
    la x31, frame
    each_register lw
    lw x31, 4 * 31(x31)
    mret

    .bss
    .balign 4
frame:
    .space 4 * 32
