# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: The RISC-V system with a model of one's own, a CRC unit, and firmware that drives it.

include: riscv-soc.yaml
sources: [crc/crc.cpp]

components:
  crc:
    model: crc32
    byte_time: 5ns

  bus:
    map:
      crc: 0x1002_0000

  cpu:
    image:
      sources: [firmware/start.S, firmware/board.c, crc/firmware.c]
      include_dirs: [firmware]
