# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: A RISC-V system laid out like QEMU's virt machine, with a DMA engine added.

quantum: 100us
clocks:
  system: 100MHz
  timebase: 10MHz

components:
  cpu:
    model: rv32
    clock: system
    timebase: timebase
    image:
      sources: [firmware/start.S, firmware/board.c, firmware/soc.c]
      script: firmware/link.ld
      defines: {ROUNDS: 8}
    bind:
      bus: bus
      software: clint.software0
      timer: clint.timer0
      external: plic.context0

  bus:
    model: router
    map:
      ram: 0x8000_0000
      finisher: 0x0010_0000
      rtc: 0x0010_1000
      clint: 0x0200_0000
      plic: 0x0c00_0000
      uart: 0x1000_0000
      dma: 0x1001_0000

  ram: {model: ram, size: 128MiB}
  finisher: {model: finisher}
  rtc: {model: stub}
  clint: {model: clint, clock: timebase}
  plic: {model: plic, sources: 95}

  uart:
    model: uart16550
    bind: {irq: plic.source10}

  dma:
    model: dma
    clock: system
    bind: {bus: bus, irq: plic.source12}
