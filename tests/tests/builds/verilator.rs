//! Verilator's own makefiles, with nothing changed but the compiler.

use crate::project::with_sources;
use anyhow::{Result, ensure};
use tweto_tests::check_equivalence;

fn check(verilator_options: &str, make_options: &str) -> Result<String> {
    with_sources(|project| {
        project.copy("tests/builds/verilog")?;
        // Those makefiles refuse a folder with a space in its name.
        project.sh(&format!(
            "mkdir ../plain; cp *.v bench.cpp ../plain; cd ../plain; unset CXX
             export SYSTEMC_INCLUDE=/usr/include SYSTEMC_LIBDIR=/usr/lib TWETO_FALLBACK=off
             verilator --sc --exe --prefix Vmodel {verilator_options} bench.cpp
             make -C obj_dir -f Vmodel.mk CXX=tweto-cxx LINK=tweto-cxx {make_options}"
        ))?;
        Ok(check_equivalence(&project.program("../plain/obj_dir/Vmodel"))?.stdout)
    })
}

#[test]
fn a_model_with_delays() -> Result<()> {
    // Verilator's library is most of the build, and is the same code unoptimised.
    let printed = check("--timing --timescale 1ns/1ps delay.v", "OPT_GLOBAL=-O0")?;
    let wire = (0..1000).fold(0u32, |wire, _| wire.wrapping_mul(32).wrapping_add(1));
    ensure!(printed == format!("wire {wire:08x}\n"), "{printed}");
    Ok(())
}

#[test]
#[ignore = "compiles Verilator's library again; make test-long runs it"]
fn a_clocked_model() -> Result<()> {
    let printed = check("ring.v", "")?;
    ensure!(printed.starts_with("wire ") && !printed.contains("00000000"), "{printed}");
    Ok(())
}
