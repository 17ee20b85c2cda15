# yaml-language-server: $schema=../docs/platform.schema.json
version: 1
description: An initiator, a bus and a memory, on the word protocol.

components:
  tester:
    model: word_tester
    base: 0x1000_0000
    size: 64KiB
    passes: 100
    bind: {bus: bus}

  bus:
    model: word_bus
    latency: 2ns
    map:
      ram: 0x1000_0000

  ram:
    model: word_memory
    size: 64KiB
    latency: 10ns
