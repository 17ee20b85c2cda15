//! Reads what a loader needs from an ELF file.

use object::read::elf::{AttributesSection, FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, elf};

pub struct Executable {
    /// In the words of a processor's model, such as `riscv32`.
    pub machine: String,
    /// Why a core of that machine might still be unable to run it.
    pub needs_floating_point: bool,
    /// The RISC-V instruction set that it was built for, such as `rv32i2p1_m2p0`.
    pub architecture: Option<String>,
    pub uses_semihosting: bool,
    pub is_linked: bool,
    pub entry: u64,
    pub segments: Vec<Segment>,
}

#[derive(Clone)]
pub struct Segment {
    pub address: u64,
    /// Where its bytes are in the file.
    pub start: u64,
    pub length: u64,
    /// The length, with the zeros that follow the bytes.
    pub extent: u64,
}

pub fn parse(bytes: &[u8]) -> Result<Executable, String> {
    let result = match FileKind::parse(bytes) {
        Ok(FileKind::Elf64) => read::<elf::FileHeader64<Endianness>>(bytes),
        _ => read::<elf::FileHeader32<Endianness>>(bytes),
    };
    let executable = result.map_err(|error| error.to_string())?;
    let is_whole =
        |s: &Segment| s.start.checked_add(s.length).is_some_and(|end| end <= bytes.len() as u64);
    if executable.segments.iter().all(is_whole) {
        Ok(executable)
    } else {
        Err("it is cut short".into())
    }
}

fn read<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> object::Result<Executable> {
    let header = Header::parse(bytes)?;
    let endian = header.endian()?;
    let sections = header.section_headers(endian, bytes)?;
    let used = sections.iter().filter(|section| {
        section.sh_flags(endian).into() & u64::from(elf::SHF_ALLOC) != 0
            && section.sh_size(endian).into() != 0
    });
    let used: Vec<u64> = used.map(|section| section.sh_addr(endian).into()).collect();

    let mut segments = Vec::new();
    let programs = header.program_headers(endian, bytes)?.iter();
    for program in programs.filter(|program| program.p_type(endian) == elf::PT_LOAD) {
        let (start, length) = program.file_range(endian);
        let (address, running): (u64, u64) =
            (program.p_paddr(endian).into(), program.p_vaddr(endian).into());
        let size: u64 = program.p_memsz(endian).into();
        // Linkers often put the file's own headers in front of the first section, below the memory.
        let inside = used.iter().filter_map(|at| at.checked_sub(running)).filter(|&at| at < size);
        let skip = if start == 0 && !used.is_empty() { inside.min().unwrap_or(size) } else { 0 };
        // Zeros that follow data belong where it runs, which may not be where it is loaded.
        let extent =
            if address == running { size.max(length) } else { length }.saturating_sub(skip);
        let skipped = skip.min(length);
        let (start, length) = (start + skipped, length - skipped);
        if extent > 0 {
            segments.push(Segment { address: address.wrapping_add(skip), start, length, extent });
        }
    }

    let machine = match (header.e_machine(endian), header.is_type_64()) {
        (elf::EM_RISCV, false) => "riscv32".into(),
        (elf::EM_RISCV, true) => "riscv64".into(),
        (elf::EM_ARM, _) => "arm".into(),
        (elf::EM_AARCH64, _) => "aarch64".into(),
        (elf::EM_386, _) => "i386".into(),
        (elf::EM_X86_64, _) => "x86-64".into(),
        (number, _) => format!("elf-machine-{number}"),
    };
    Ok(Executable {
        machine: if header.is_big_endian() { format!("big-endian {machine}") } else { machine },
        needs_floating_point: header.e_machine(endian) == elf::EM_RISCV
            && header.e_flags(endian) & elf::EF_RISCV_FLOAT_ABI != 0,
        architecture: sections
            .iter()
            .filter(|_| header.e_machine(endian) == elf::EM_RISCV)
            .find(|section| section.sh_type(endian) == elf::SHT_RISCV_ATTRIBUTES)
            .and_then(|section| architecture(section.attributes(endian, bytes).ok()?)),
        uses_semihosting: segments.iter().any(|segment| has_semihosting_call(segment, bytes)),
        is_linked: header.e_type(endian) != elf::ET_REL,
        entry: header.e_entry(endian).into(),
        segments,
    })
}

/// Damaged attributes say nothing, since the file can run without them.
fn architecture<Header: FileHeader>(attributes: AttributesSection<Header>) -> Option<String> {
    const ARCHITECTURE: u64 = 5;
    let mut vendors = attributes.subsections().ok()?;
    let vendor = std::iter::from_fn(|| vendors.next().ok()?).find(|it| it.vendor() == b"riscv")?;
    let mut reader = vendor.subsubsections().next().ok()??.attributes();
    loop {
        // An odd tag has a string, and an even one a number.
        match reader.read_tag().ok()?? {
            ARCHITECTURE => return String::from_utf8(reader.read_string().ok()?.into()).ok(),
            tag if tag % 2 == 1 => drop(reader.read_string().ok()?),
            _ => drop(reader.read_integer().ok()?),
        }
    }
}

fn has_semihosting_call(segment: &Segment, bytes: &[u8]) -> bool {
    // slli zero, zero, 31; ebreak; srai zero, zero, 7
    let mark = [0x01f0_1013, 0x0010_0073, 0x4070_5013].map(u32::to_le_bytes);
    let code = bytes.get(segment.start as usize..).unwrap_or_default();
    let code = code.get(..segment.length as usize).unwrap_or_default();
    code.windows(size_of_val(&mark)).any(|window| window == mark.as_flattened())
}
