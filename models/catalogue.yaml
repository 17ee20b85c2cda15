# What the models register. tests/tests/platforms/models.rs writes this file.
models:
- name: clint
  summary: The RISC-V timer and software interrupts
  parameters:
  - name: harts
    type: integer
    help: How many cores it serves
    default: '1'
    minimum: '1'
    maximum: '4095'
    choices: []
  - name: clock
    type: frequency
    help: The rate of mtime
    default: '10000000'
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '10000'
    choices: []
  ports:
  - name: in
    kind: target
    span: '65536'
    first: 0
    multiple: true
  - name: software
    kind: output
    help: One for each hart
    count: harts
    first: 0
    vector: true
  - name: timer
    kind: output
    help: One for each hart
    count: harts
    first: 0
    vector: true
- name: dma
  summary: Copies memory and interrupts when it is done
  parameters:
  - name: clock
    type: frequency
    help: It moves four bytes in each cycle
    default: '100000000'
    choices: []
  - name: burst
    type: size
    help: The longest transaction
    default: '64'
    minimum: '1'
    maximum: '65536'
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '10000'
    choices: []
  ports:
  - name: in
    kind: target
    span: '4096'
    first: 0
    multiple: true
  - name: bus
    kind: initiator
    help: Where it copies
    first: 0
  - name: irq
    kind: output
    help: High while done, if enabled
    first: 0
- name: finisher
  summary: Lets firmware end the run and set its exit status
  parameters: []
  ports:
  - name: in
    kind: target
    span: '4096'
    first: 0
    multiple: true
- name: plic
  summary: The RISC-V platform-level interrupt controller
  parameters:
  - name: sources
    type: integer
    help: The highest source
    default: '31'
    minimum: '1'
    maximum: '1023'
    choices: []
  - name: contexts
    type: integer
    help: How many outputs
    default: '1'
    minimum: '1'
    maximum: '1024'
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '10000'
    choices: []
  ports:
  - name: in
    kind: target
    span: '6291456'
    first: 0
    multiple: true
  - name: source
    kind: input
    help: Numbered from 1
    count: sources
    first: 1
    vector: true
  - name: context
    kind: output
    help: To a core's `external`
    count: contexts
    first: 0
    vector: true
- name: ram
  summary: Memory with byte enables, DMI and debug transport
  memory: true
  parameters:
  - name: size
    type: size
    help: In bytes
    minimum: '1'
    maximum: '18446744073709551615'
    required: true
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '0'
    choices: []
  - name: dmi
    type: boolean
    help: Whether it grants direct pointers
    default: 'true'
    choices: []
  ports:
  - name: in
    kind: target
    span: size
    first: 0
    multiple: true
- name: rom
  summary: Memory that only images and debug transport can write
  memory: true
  parameters:
  - name: size
    type: size
    help: In bytes
    minimum: '1'
    maximum: '18446744073709551615'
    required: true
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '0'
    choices: []
  - name: dmi
    type: boolean
    help: Whether it grants direct pointers
    default: 'true'
    choices: []
  ports:
  - name: in
    kind: target
    span: size
    first: 0
    multiple: true
- name: router
  summary: A bus with an address map that can change while it runs
  parameters:
  - name: latency
    type: time
    help: Added to each transaction
    default: '0'
    choices: []
  - name: unmapped
    type: choice
    help: What follows an unmapped access
    default: warn
    choices:
    - warn
    - stop
    - quiet
  ports:
  - name: in
    kind: target
    help: For any number of initiators
    first: 0
    multiple: true
  - name: control
    kind: target
    help: Moves and disables windows
    span: '4096'
    first: 0
    optional: true
  - name: map
    kind: map
    first: 0
- name: rv32
  summary: A 32-bit RISC-V core with machine-mode traps and interrupts
  machine: riscv32
  entry: reset
  parameters:
  - name: clock
    type: frequency
    help: One instruction for each cycle
    default: '100000000'
    choices: []
  - name: reset
    type: address
    help: The first pc, if not its image's entry
    default: '0'
    minimum: '0'
    maximum: '4294967295'
    choices: []
  - name: hart
    type: integer
    help: The value of mhartid
    default: '0'
    minimum: '0'
    maximum: '4294967295'
    choices: []
  - name: dmi
    type: boolean
    help: Whether it asks for direct pointers
    default: 'true'
    choices: []
  - name: timebase
    type: frequency
    help: The rate of the time CSR
    default: '10000000'
    choices: []
  - name: trace
    type: boolean
    help: Prints the time, pc and bits of each instruction
    default: 'false'
    choices: []
  - name: isa
    type: string
    help: rv32i with any of m, a and c
    default: rv32imc
    choices: []
  - name: semihosting
    type: boolean
    help: Whether the guest can call the host
    default: 'false'
    choices: []
  - name: semihosting_dir
    type: folder
    help: The folder of the guest's files
    choices: []
  ports:
  - name: bus
    kind: initiator
    help: Instructions and data
    first: 0
  - name: software
    kind: input
    help: mip.MSIP
    first: 0
  - name: timer
    kind: input
    help: mip.MTIP
    first: 0
  - name: external
    kind: input
    help: mip.MEIP
    first: 0
- name: stub
  summary: Stands in for a device that is not modelled yet
  parameters:
  - name: size
    type: size
    help: The default size of its window
    default: '4096'
    minimum: '1'
    maximum: '18446744073709551615'
    choices: []
  - name: value
    type: address
    help: What each word reads as
    default: '0'
    minimum: '0'
    maximum: '4294967295'
    choices: []
  - name: remember
    type: boolean
    help: Whether writes are read back
    default: 'false'
    choices: []
  - name: warn
    type: boolean
    help: Whether it reports its first ten accesses
    default: 'true'
    choices: []
  ports:
  - name: in
    kind: target
    span: size
    first: 0
    multiple: true
- name: traffic
  summary: Makes seeded random reads and writes, and prints a checksum
  parameters:
  - name: base
    type: address
    help: The lowest address
    default: '0'
    minimum: '0'
    maximum: '18446744073709551615'
    choices: []
  - name: size
    type: size
    help: The bytes that it covers
    minimum: '1'
    maximum: '18446744073709551615'
    required: true
    choices: []
  - name: transactions
    type: integer
    help: How many it makes
    default: '1000'
    minimum: '0'
    maximum: '18446744073709551615'
    choices: []
  - name: length
    type: size
    help: The bytes in each
    default: '4'
    minimum: '1'
    maximum: '65536'
    choices: []
  - name: writes
    type: integer
    help: The percentage that write
    default: '50'
    minimum: '0'
    maximum: '100'
    choices: []
  - name: seed
    type: integer
    help: Chooses the addresses and the data
    default: '1'
    minimum: '0'
    maximum: '18446744073709551615'
    choices: []
  - name: interval
    type: time
    help: The pause after each
    default: '10000'
    choices: []
  ports:
  - name: bus
    kind: initiator
    first: 0
- name: uart16550
  summary: A 16550 serial port on the terminal
  parameters:
  - name: input
    type: boolean
    help: Whether it reads standard input
    default: 'true'
    choices: []
  - name: output
    type: path
    help: A file to write, in place of standard output
    choices: []
  - name: stride
    type: integer
    help: Bytes from one register to the next
    default: '1'
    minimum: '1'
    maximum: '32'
    choices: []
  - name: latency
    type: time
    help: The time that an access takes
    default: '10000'
    choices: []
  ports:
  - name: in
    kind: target
    span: '256'
    first: 0
    multiple: true
  - name: irq
    kind: output
    help: High while an enabled interrupt is pending
    first: 0
- name: word_bus
  summary: A bus on the word protocol
  parameters:
  - name: latency
    type: time
    help: Added to each word
    default: '0'
    choices: []
  ports:
  - name: in
    kind: target
    help: For any number of initiators
    first: 0
    multiple: true
  - name: map
    kind: map
    first: 0
- name: word_memory
  summary: Memory on the word protocol
  memory: true
  parameters:
  - name: size
    type: size
    help: In bytes
    minimum: '4'
    maximum: '1073741824'
    required: true
    choices: []
  - name: latency
    type: time
    help: The time that a word takes
    default: '10000'
    choices: []
  ports:
  - name: in
    kind: target
    span: size
    first: 0
    multiple: true
- name: word_tester
  summary: Fills memory and reads it back, on the word protocol
  parameters:
  - name: base
    type: address
    help: The lowest address
    default: '0'
    minimum: '0'
    maximum: '18446744073709551615'
    choices: []
  - name: size
    type: size
    help: The bytes that it tests
    minimum: '4'
    maximum: '18446744073709551615'
    required: true
    choices: []
  - name: passes
    type: integer
    help: How many times
    default: '1'
    minimum: '0'
    maximum: '4294967295'
    choices: []
  ports:
  - name: bus
    kind: initiator
    first: 0
