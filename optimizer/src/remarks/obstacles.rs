//! Puts a [`Reason`] in the user's terms, with what to do about it.

use crate::import::Importer;
use crate::policy::reason::Reason;
use crate::world::World;
use std::path::Path;
use tweto_bridge::library;
use tweto_bridge::origin::Origin;
use tweto_protocol::{Address, remedy};

pub(crate) struct Obstacle {
    pub reason: String,
    /// Absent if the user can do nothing, or would gain nothing.
    pub remedy: Option<String>,
}

impl From<&Reason> for Obstacle {
    fn from(reason: &Reason) -> Obstacle {
        Obstacle { reason: reason.to_string(), remedy: reason.remedy().map(str::to_owned) }
    }
}

/// Why the function at `address` runs natively.
pub(crate) fn of_function(
    world: &World,
    importer: &mut Importer,
    address: Address,
    reason: &Reason,
) -> Obstacle {
    let images = &world.snapshot.images;
    let index = images.iter().position(|image| image.span.contains(address));
    let (Reason::NoBitcode(_), Some(index)) = (reason, index) else { return reason.into() };
    let name = Path::new(&images[index].path).file_name().unwrap_or_default().to_string_lossy();
    // A kernel or a C++ library may be linked into the executable. A model's library has the
    // sockets of its own modules, and those gain by being rebuilt.
    let is_program = index == 0;
    let linked_in = || {
        let symbol = importer.symbol(address).filter(|_| is_program)?;
        Origin::of_symbol(&symbol).filter(|_| !library::involves_tlm_utils(&symbol))
    };
    match Origin::of_library(&name).or_else(linked_in) {
        Some(Origin::Standard) => {
            Obstacle { reason: "it is part of the standard library".into(), remedy: None }
        }
        Some(_) => (&Reason::Kernel).into(),
        None if is_program && importer.symbols.is_stub(&images[0], address) => Obstacle {
            reason: "it is reached through a stub in a program that is not PIE".into(),
            remedy: None,
        },
        None => {
            let is_mixed = world.snapshot.units.iter().any(|unit| unit.image == index);
            // The executable goes unnamed, because a cache entry also serves a renamed copy.
            let (reason, remedy) =
                remedy::for_missing_bitcode((!is_program).then_some(&name), is_mixed);
            Obstacle { reason, remedy: Some(remedy) }
        }
    }
}
