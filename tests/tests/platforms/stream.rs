//! Generates random RV32IMAC programs for `tests/platform-firmware/stream.S`.
//!
//! Most instructions are random bits under a chosen opcode, so reserved encodings appear too. Jumps
//! are encoded by the assembler. Nothing here knows what an instruction should do.

use fastrand::Rng;

const EDGES: [u32; 10] =
    [0, 1, 2, 31, 32, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, 0xffff_fffe, 0xffff_ffff];
/// Nothing answers here, in either simulator.
const UNMAPPED: u32 = 0x0080_0000;
const MSIP: u32 = 0x0200_0000;

struct Stream {
    random: Rng,
}

pub fn generate(seed: u64, steps: usize) -> String {
    let mut stream = Stream { random: Rng::with_seed(seed) };
    let mut lines: Vec<_> = (1..32).map(|register| stream.set(register)).collect();
    for step in 0..steps {
        lines.push(stream.step());
        if step % 8 == 7 {
            lines.push("ecall".into());
        }
    }
    lines.join("\n") + "\necall\n"
}

impl Stream {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn register(&mut self) -> u32 {
        self.random.u32(1..32)
    }

    fn set(&mut self, register: u32) -> String {
        let value = if self.random.bool() { self.pick(&EDGES) } else { self.random.u32(..) };
        format!("li x{register}, {value:#x}")
    }

    /// Random bits, apart from those in `mask`.
    fn bits(&mut self, mask: u32, fixed: u32) -> u32 {
        self.random.u32(..) & !mask | fixed
    }

    fn step(&mut self) -> String {
        match self.random.u32(..100) {
            0..8 => {
                let register = self.register();
                self.set(register)
            }
            8..34 => self.arithmetic(),
            34..40 => self.atomic(),
            40..58 => self.compressed(),
            58..70 => self.memory(),
            70..77 => self.compressed_memory(),
            77..88 => self.jump(),
            88..94 => self.csr(),
            _ => self.trap(),
        }
    }

    fn arithmetic(&mut self) -> String {
        let funct7 = self.pick(&[0, 0, 1, 1, 0x20]) << 25;
        let word = match self.random.u32(..10) {
            0..5 => self.bits(0xfe00_007f, funct7 | 0x33),
            5..7 => self.bits(0x7f, 0x13),
            7..9 => self.bits(0xfe00_307f, funct7 | 0x1013),
            _ => self.bits(0x5f, 0x17),
        };
        let operands = [word >> 15 & 31, word >> 20 & 31].map(|register| self.set(register));
        let setup = if self.random.bool() { operands.join("\n") } else { String::new() };
        format!("{setup}\n.4byte {word:#x}")
    }

    fn compressed(&mut self) -> String {
        let groups = [0x0000, 0x0001, 0x4001, 0x6001, 0x8001, 0x8001, 0x8001, 0x0002, 0x8002];
        let group = self.pick(&groups);
        let half = match self.random.u32(..12) {
            0 => self.bits(0xffff_ef83, 0x6101),
            _ => self.bits(0xffff_e003, group),
        };
        let is_jump = half & 0xe07f == 0x8002;
        // QEMU 7.2 executes this reserved c.lui.
        let is_zero_lui = half & 0xf07f == 0x6001;
        if is_jump || is_zero_lui { "c.nop".into() } else { format!(".2byte {half:#x}") }
    }

    /// Points `register` at the data, not always aligned, or sometimes at nothing.
    fn aim(&mut self, register: u32) -> String {
        match self.random.u32(..12) {
            0 => format!("li x{register}, {UNMAPPED:#x}"),
            _ => format!("la x{register}, data + {}", self.random.u32(2048..6000)),
        }
    }

    fn memory(&mut self) -> String {
        let base = self.register();
        let (aim, mut word) = (self.aim(base), self.bits(0xf_805f, base << 15 | 0x03));
        // A failed access that is also misaligned may report any of its addresses.
        if aim.starts_with("li") {
            word &= !if word & 0x20 == 0 { 3 << 20 } else { 3 << 7 };
        }
        format!("{aim}\n.4byte {word:#x}")
    }

    /// QEMU 7.2 reports the fault of a read-modify-write as a load's, so only `lr.w` is made to fail.
    fn atomic(&mut self) -> String {
        const LOAD_RESERVED: u32 = 2;
        const STORE_CONDITIONAL: u32 = 3;
        let (base, other) = (self.random.u32(1..16), self.random.u32(16..32));
        let offset = 4 * self.random.u32(512..1500);
        let aim = |offset| format!("la x{base}, data + {offset}");
        let mut word = |kind: u32, source: u32| {
            let fixed = kind << 27 | source << 20 | base << 15 | 0x202f;
            format!(".4byte {:#x}", self.bits(0xf9ff_f07f, fixed))
        };
        let (reserve, store) = (word(LOAD_RESERVED, 0), word(STORE_CONDITIONAL, other));
        let (set, here) = (self.set(other), aim(offset));
        match self.random.u32(..10) {
            0..4 => {
                let kind = self.pick(&[0, 1, 4, 8, 12, 16, 20, 24, 28]);
                let source = self.pick(&[other, other, other, base, 0]);
                let fixed = kind << 27 | source << 20 | base << 15 | 0x202f;
                format!("{set}\n{here}\n.4byte {:#x}", self.bits(0xf9ff_f07f, fixed))
            }
            4..8 => {
                let (elsewhere, overwrite) =
                    (aim(offset + 4), format!("{here}\nsw x{other}, (x{base})"));
                let twice = format!("{here}\n{store}\n{here}");
                let between = self.pick(&[&here, &here, &elsewhere, &overwrite, &twice]);
                let trap = self.pick(&["", "", "", "ecall"]);
                format!("{set}\n{here}\n{reserve}\n{trap}\n{between}\n{store}")
            }
            8 if self.random.bool() => format!("li x{base}, {UNMAPPED:#x}\n{reserve}"),
            8 => format!("{}\n{reserve}", aim(offset + self.random.u32(1..4))),
            _ => format!("{here}\n.4byte {:#x}", self.bits(0xf_807f, base << 15 | 0x2f)),
        }
    }

    fn compressed_memory(&mut self) -> String {
        let group = self.pick(&[0x4000, 0xc000, 0x4002, 0xc002]);
        let half = self.bits(0xffff_e003, group);
        let base = if half & 3 == 2 { 2 } else { 8 + (half >> 7 & 7) };
        format!("{}\n.2byte {half:#x}", self.aim(base))
    }

    fn jump(&mut self) -> String {
        let (a, b, link) = (self.register(), self.register(), self.random.u32(..32));
        let (narrow, offset) = (self.random.u32(8..16), self.random.i32(-2048..2047));
        let odd = self.random.u32(..2);
        let (setup, jump, reach) = match self.random.u32(..7) {
            0 | 1 => {
                let name = self.pick(&["beq", "bne", "blt", "bge", "bltu", "bgeu"]);
                let setup = if self.random.bool() { self.set(a) } else { format!("mv x{a}, x{b}") };
                (setup, format!("{name} x{a}, x{b}, 1f"), 2000)
            }
            2 => (
                self.set(narrow),
                format!("{} x{narrow}, 1f", self.pick(&["c.beqz", "c.bnez"])),
                110,
            ),
            3 => (String::new(), format!("{} 1f", self.pick(&["c.j", "c.jal"])), 1000),
            4 => (String::new(), format!("jal x{link}, 1f"), 5000),
            5 => (
                format!("la x{a}, 1f + {odd} - {offset}"),
                format!("jalr x{link}, {offset}(x{a})"),
                9,
            ),
            _ => (
                format!("la x{a}, 1f + {odd}"),
                format!("{} x{a}", self.pick(&["c.jr", "c.jalr"])),
                9,
            ),
        };
        // A jump that misses lands on zeros, which trap.
        let gap = format!(".fill {}, 2, 0", self.random.u32(..reach));
        let mark = format!("xori x{b}, x{b}, 0x155");
        if self.random.bool() {
            return format!("{setup}\n{jump}\n{mark}\nj 1f\n{gap}\n1:");
        }
        let (setup, jump) = (setup.replace("1f", "1b"), jump.replace("1f", "1b"));
        format!("j 2f\n1: j 3f\n{gap}\n2: {setup}\n{jump}\n{mark}\n3:")
    }

    fn csr(&mut self) -> String {
        let (saved, rd) = (self.random.u32(1..8), self.random.u32(8..32));
        let (source, funct3) = (self.random.u32(..32), self.pick(&[1, 2, 3, 5, 6, 7]));
        let access =
            |csr: u32, source: u32| csr << 20 | source << 15 | funct3 << 12 | rd << 7 | 0x73;
        match self.random.u32(..4) {
            0 => format!(
                "csrr x{saved}, mscratch\n.4byte {:#x}\ncsrrw x{saved}, mscratch, x{saved}",
                access(0x340, source)
            ),
            1 => format!(".4byte {:#x}\ncsrr x{saved}, mcause", access(0x342, source)),
            // mhartid cannot be written, and the others need a mode or an extension that is absent.
            2 => {
                let (csr, source) =
                    (self.pick(&[0xf14, 0x100, 0x001, 0x7ff]), self.pick(&[0, source]));
                // QEMU 7.2 takes a source register that holds zero for x0, and misses the write.
                format!("ori x{source}, x{source}, 1\n.4byte {:#x}", access(csr, source))
            }
            _ => format!(
                "li x{saved}, {:#x}\ncsrrw x{rd}, mie, x{saved}\ncsrr x{saved}, misa",
                self.random.u32(..) & 0x888
            ),
        }
    }

    fn trap(&mut self) -> String {
        let (a, b) = (self.random.u32(1..16), self.random.u32(16..32));
        match self.random.u32(..7) {
            0 => self.pick(&["c.ebreak", ".4byte 0x00100073", "fence", "fence.i"]).into(),
            1 => format!("li x{a}, {UNMAPPED:#x}\njalr ra, {}(x{a})", 2 * self.random.u32(..9)),
            2 => format!(
                "li x{a}, {MSIP:#x}\nli x{b}, 1\nsw x{b}, (x{a})\ncsrsi mie, 8\nwfi\n\
                 csrsi mstatus, 8\necall\ncsrci mstatus, 8"
            ),
            3 => {
                let group = self.pick(&[0x2000, 0x6000, 0x8000, 0xa000, 0xe000, 0x2002, 0xe002]);
                format!(".2byte {:#x}", self.bits(0xffff_e003, group))
            }
            4 => format!(".4byte {:#x}", self.bits(0x7f, 0x33)),
            _ => {
                let opcode = self.pick(&[0x07, 0x1b, 0x27, 0x3b, 0x43, 0x53, 0x57, 0x6b]);
                format!(".4byte {:#x}", self.bits(0x7f, opcode))
            }
        }
    }
}
