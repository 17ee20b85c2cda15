// The trap handler. It saves the running task on that task's stack, with its pc in the place of x0,
// and resumes the task whose stack `schedule` returns.
    .macro each_register operation
    .irp n, 1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\n, 4 * \n(sp)
    .endr
    .endm

    .text
    .balign 4
    .globl switch_task
switch_task:
    addi sp, sp, -4 * 32
    each_register sw
    csrr t0, mepc
    sw t0, 0(sp)
    mv a0, sp
    call schedule
    mv sp, a0
    lw t0, 0(sp)
    csrw mepc, t0
    each_register lw
    addi sp, sp, 4 * 32
    mret
