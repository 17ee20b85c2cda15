version: 1
description: The example RISC-V system, with firmware of the kind that KIND numbers.
include: ../../platforms/riscv-soc.yaml

components:
  cpu:
    image:
      sources: [../../platforms/firmware/start.S, ../../platforms/firmware/board.c, kinds.c]
      include_dirs: ../../platforms/firmware
      defines: {KIND: 0, ROUNDS: 100}
