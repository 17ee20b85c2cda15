# Needs the Debian package picolibc-riscv64-unknown-elf. The addresses are those of board.yaml.
TARGET := --specs=picolibc.specs --oslib=semihost --crt0=semihost -march=rv32imac -mabi=ilp32
MEMORY := __flash=0x20000000 __flash_size=1M __ram=0x80000000 __ram_size=256K

average.elf: average.c
	riscv64-unknown-elf-gcc $(TARGET) $(MEMORY:%=-Wl,--defsym=%) -O2 -g -Wall -Wextra -Werror $< -o $@
