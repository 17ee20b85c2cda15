//! Works out which ELF files each processor may run, and warns of what it lacks for them.
//!
//! These are warnings, since a file that was built for an extension may never use it.

use super::elf::Executable;
use super::view::reaches;
use crate::design::{Design, Instance};
use crate::diagnostics::{Diagnostics, Location};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

pub struct Program {
    pub owner: usize,
    /// The memory that holds its first segment.
    pub memory: usize,
    pub path: PathBuf,
    /// As messages call it.
    pub name: String,
    pub at: Location,
    pub executable: Rc<Executable>,
}

/// A processor runs its own images, or else any that it can reach. It may also call into an image
/// that belongs to a memory.
pub fn assign(
    programs: &[Program],
    design: &Design,
    errors: &mut Diagnostics,
) -> BTreeMap<String, Vec<PathBuf>> {
    let instances = &design.components.instances;
    let mut by_owner = HashMap::<usize, Vec<&Program>>::new();
    programs.iter().for_each(|program| by_owner.entry(program.owner).or_default().push(program));
    let mut seen = HashSet::new();
    let distinct: Vec<_> =
        programs.iter().filter(|it| seen.insert((&it.path, it.memory))).collect();

    let (mut assigned, mut checked) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
    for (end, regions) in &design.maps.0 {
        let core = &instances[end.instance];
        let own = by_owner.get(&end.instance).map_or(&[][..], Vec::as_slice);
        let others = distinct.iter().copied().filter(|program| {
            core.model.machine.as_ref() == Some(&program.executable.machine)
                && (own.is_empty() || instances[program.owner].model.memory)
                && reaches(regions, program.memory)
        });
        for program in own.iter().copied().chain(others) {
            assigned.entry(core.name.clone()).or_default().push(program.path.clone());
            let settings = ["isa", "semihosting"].map(|name| core.value(name));
            if (own.is_empty() || program.owner == end.instance)
                && checked.insert((&core.declared, &program.at, settings))
            {
                check(program, core, design, errors);
            }
        }
    }
    assigned
}

fn check(program: &Program, core: &Instance, design: &Design, errors: &mut Diagnostics) {
    let Some(isa) = core.isa() else { return };
    let Executable { architecture, uses_semihosting, .. } = &*program.executable;
    let owner = &design.components.instances[program.owner].declared;
    let mut warn =
        |text| errors.warn(&program.at, format!("{owner}.image: {} {text}", program.name));
    // An instance with a value of its own needs a setting of its own.
    let setting = |key, value| {
        let siblings = design.components.names.get(&core.declared).cloned().unwrap_or_default();
        let mut siblings = design.components.instances[siblings].iter();
        let is_shared = siblings.all(|other| other.value(key) == core.value(key));
        let name = if is_shared { &core.declared } else { &core.name };
        format!("set `{key}: {value}` on {name}, or add --set {name}.{key}={value}")
    };
    let listed = |names: &[String]| {
        format!("the {} extension{}", names.join(", "), if names.len() > 1 { "s" } else { "" })
    };
    if let Some(lack) = architecture.as_ref().map(|architecture| isa.shortfall(architecture)) {
        if !lack.optional.is_empty() {
            let mend = setting("isa", lack.wider.to_string());
            warn(format!("is built for {}, which {isa} lacks: {mend}", listed(&lack.optional)));
        }
        if !lack.unmodelled.is_empty() {
            let (names, wider) = (listed(&lack.unmodelled), lack.wider);
            warn(format!(
                "is built for {names}, which no `isa` has: build it with -march={wider}_zicsr"
            ));
        }
    }
    if *uses_semihosting && core.value("semihosting") == Some("false") {
        warn(format!("has a semihosting call: {}", setting("semihosting", "true".into())));
    }
}
