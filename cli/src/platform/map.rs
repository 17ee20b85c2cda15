//! `tweto map`.

use super::columns;
use tweto_platform::design::Design;
use tweto_platform::design::address_map::Region;
use tweto_platform::quantity::{show_range, show_size};

pub fn render(design: &Design) -> String {
    let components = &design.components;
    let row = |region: &Region| {
        let offset =
            if region.offset == 0 { String::new() } else { format!(" + {:#x}", region.offset) };
        let buses: Vec<_> =
            region.buses.iter().map(|&bus| &*components.instances[bus].name).collect();
        [
            show_range(&region.range),
            show_size(region.range.end - region.range.start),
            components.short_name(region.target) + &offset,
            components.instances[region.target.instance].model.name.clone(),
            if buses.is_empty() { String::new() } else { format!("via {}", buses.join(", ")) },
        ]
    };
    let maps = design.maps.0.iter().map(|(&initiator, regions)| {
        let rows: Vec<_> = regions.iter().map(row).collect();
        format!("{}\n{}", components.full_name(initiator), columns::render(&rows))
    });
    maps.collect::<Vec<_>>().join("\n")
}
