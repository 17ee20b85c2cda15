/* Everything lives in RAM, with a stack for each of up to four harts. */
ENTRY(_start)
SECTIONS {
    . = 0x80000000;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) }
    .stack (NOLOAD) : ALIGN(16) { . += 4 * 4K; stack_top = .; }
}
