# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: Two cores share a memory and a lock, and wake each other with software interrupts.

quantum: 1us
clocks:
  system: 100MHz

components:
  cpu:
    model: rv32
    instances: 2
    hart: $i
    clock: system
    image:
      sources: [firmware/start.S, firmware/board.c, firmware/dual_core.c]
      script: firmware/link.ld
    bind:
      bus: bus
      software: clint.software$i
      timer: clint.timer$i

  # The second core is slower, so it gets less of the work.
  cpu1: {clock: 60MHz}

  bus:
    model: router
    map:
      ram: 0x8000_0000
      finisher: 0x0010_0000
      clint: 0x0200_0000
      uart: 0x1000_0000

  ram: {model: ram, size: 1MiB}
  finisher: {model: finisher}
  clint: {model: clint, harts: 2}
  uart: {model: uart16550}
