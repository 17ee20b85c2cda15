//! The instruction sets of the built-in core, and the names that compilers give to RISC-V's.

use crate::diagnostics::quoted;
use std::fmt::{self, Display};

/// The extensions that `isa` chooses, in the order of a name, each with its subsets.
const OPTIONAL: [(&str, &[&str]); 3] =
    [("m", &["zmmul"]), ("a", &["zaamo", "zalrsc"]), ("c", &["zca"])];
const ALWAYS: [&str; 6] = ["i", "zicsr", "zifencei", "zicntr", "zihintpause", "zihintntl"];

/// Which of `OPTIONAL` a core has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Isa([bool; 3]);

/// What a program was built to use, and a core lacks.
pub struct Shortfall {
    /// The extensions that `wider` adds.
    pub optional: Vec<String>,
    pub wider: Isa,
    /// Those that no `isa` has.
    pub unmodelled: Vec<String>,
}

impl Isa {
    pub const RV32IMC: Isa = Isa([true, false, true]);

    /// Takes what a compiler's `-march` takes, if the core can be that.
    pub fn parse(text: &str) -> Result<Isa, String> {
        let example = "write rv32i with any of m, a and c, such as rv32imac";
        let name = text.trim().to_lowercase();
        let is_name =
            name.starts_with("rv32") && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let named = extensions(&name);
        let isa = Isa(OPTIONAL.map(|(letter, _)| named.iter().any(|name| name == letter)));
        let extra: Vec<_> =
            named.iter().filter(|name| !isa.has(name)).map(|it| capitalised(it)).collect();
        if is_name && !extra.is_empty() {
            return Err(format!("the core does not have {}: {example}", extra.join(", ")));
        }
        let is_sound = is_name && named.first().is_some_and(|base| base == "i");
        is_sound
            .then_some(isa)
            .ok_or(format!("{} is not one of the core's: {example}", quoted(text)))
    }

    /// `architecture` is an ELF file's attribute.
    pub fn shortfall(self, architecture: &str) -> Shortfall {
        let (mut wider, mut unmodelled) = (self, Vec::new());
        // A program for RV32E uses half of the registers.
        for name in extensions(architecture).iter().filter(|name| !self.has(name) && *name != "e") {
            match provider(name) {
                Some(index) => wider.0[index] = true,
                None => unmodelled.push(capitalised(name)),
            }
        }
        let added = (0..OPTIONAL.len()).filter(|&index| wider.0[index] && !self.0[index]);
        Shortfall {
            optional: added.map(|index| capitalised(OPTIONAL[index].0)).collect(),
            wider,
            unmodelled,
        }
    }

    fn has(self, extension: &str) -> bool {
        ALWAYS.contains(&extension) || provider(extension).is_some_and(|index| self.0[index])
    }
}

impl Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let present = OPTIONAL.iter().zip(self.0).filter(|(_, is_present)| *is_present);
        write!(formatter, "rv32i{}", present.map(|((letter, _), _)| *letter).collect::<String>())
    }
}

fn provider(extension: &str) -> Option<usize> {
    OPTIONAL
        .iter()
        .position(|(letter, subsets)| *letter == extension || subsets.contains(&extension))
}

/// The extensions in a name such as `rv32imac_zicsr` or `rv32i2p1_m2p0`, without their versions.
fn extensions(name: &str) -> Vec<String> {
    let pattern = r"([zsx][a-z0-9]*?[a-z])(?:\d+(?:p\d+)?)?(?:_|$)|([a-z])(?:\d+(?:p\d+)?)?";
    let pattern = regex_lite::Regex::new(pattern).expect("the pattern is valid");
    let found = pattern.captures_iter(name.get("rv32".len()..).unwrap_or_default());
    let names = found.filter_map(|groups| Some(groups.get(1).or(groups.get(2))?.as_str()));
    let expand = |name| if name == "g" { vec!["i", "m", "a", "f", "d"] } else { vec![name] };
    names.flat_map(expand).map(str::to_owned).collect()
}

fn capitalised(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_compilers_write_them() {
        for text in [
            "rv32imac",
            " RV32IMAC",
            "rv32imca_zicsr",
            "rv32imaczicsr_zifencei",
            "rv32i2p1_m2p0_a2p1_c2p0_zmmul1p0",
        ] {
            assert_eq!(
                Isa::parse(text).map(|isa| isa.to_string()),
                Ok("rv32imac".into()),
                "{text}"
            );
        }
        for text in ["", "imac", "rv32", "rv32mac", "rv64imac", "rv32e", "rv32i_zmmul", "rv32i -O3"]
        {
            assert!(Isa::parse(text).is_err(), "{text}");
        }
        assert!(Isa::parse("rv32gc_zba").unwrap_err().contains("does not have F, D, Zba:"));
    }

    #[test]
    fn a_shortfall_separates_what_a_setting_can_mend() {
        let found =
            Isa::RV32IMC.shortfall("rv32i2p1_m2p0_f2p2_zicsr2p0_zaamo1p0_zve32x1p0_zvl32b1p0");
        assert_eq!(
            (found.optional, found.wider.to_string()),
            (vec!["A".into()], "rv32imac".into())
        );
        assert_eq!(found.unmodelled, ["F", "Zve32x", "Zvl32b"]);
    }
}
