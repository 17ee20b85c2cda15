# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: Three tasks under a preemptive scheduler, and a test that types to its shell.

include: riscv-soc.yaml
quantum: 10us

components:
  cpu:
    isa: rv32imac
    image:
      sources: [firmware/start.S, firmware/board.c, scheduler/switch.S, scheduler/scheduler.c]
      include_dirs: [firmware]

test:
  within: 10ms
  fail_on: [unexpected trap, lost an update]
  steps:
    - expect: "> "
    - wait: 5ms
    - send: tasks
    - pattern: '^worker 1 has counted to [1-9]\d*$'
    - pattern: '^worker 2 has counted to [1-9]\d*$'
    - send: check
    - expect: the total is right
    - send: exit
    - expect: bye
