# yaml-language-server: $schema=../../docs/platform.schema.json
version: 1
description: A program with a C library, which reaches the host by semihosting. Run make first.

components:
  cpu:
    model: rv32
    isa: rv32imac
    semihosting: true
    semihosting_dir: .
    image: average.elf
    bind: {bus: bus}

  bus:
    model: router
    map:
      flash: 0x2000_0000
      ram: 0x8000_0000

  flash: {model: rom, size: 1MiB}
  ram: {model: ram, size: 256KiB}
