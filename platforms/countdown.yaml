# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: The RISC-V system with a timer of one's own, which has registers and an interrupt.

include: riscv-soc.yaml
sources: [countdown/countdown.cpp]

components:
  timer:
    model: countdown
    clock: 1MHz
    bind: {irq: plic.source5}

  bus:
    map:
      timer: 0x1003_0000

  cpu:
    image:
      sources: [firmware/start.S, firmware/board.c, countdown/firmware.c]
      include_dirs: [firmware]
