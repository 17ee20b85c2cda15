//! Models that bring an LLVM, threads or an allocator of their own.

use crate::project::check_result;
use crate::with_devices;
use anyhow::{Result, ensure};

#[test]
fn its_own_llvm() -> Result<()> {
    with_devices(|project| {
        for libraries in ["--link-shared", "--link-static"] {
            project.check(&format!(
                "$CXX -isystem $(llvm-config-19 --includedir) main.o llvm.cpp mixer.o -lsystemc \
                     -fuse-ld=lld-19 -rdynamic -Wl,--unresolved-symbols=ignore-in-object-files \
                     $(llvm-config-19 {libraries} --ldflags --libs core) -o sim"
            ))?;
        }
        Ok(())
    })
}

#[test]
fn call_once_and_host_threads() -> Result<()> {
    with_devices(|project| {
        for options in ["", "-fPIC"] {
            project.sh(&format!("$CXX {options} main.o threads.cpp mixer.o -lsystemc -o sim"))?;
            let outcome = check_result(&project.program("sim"))?;
            ensure!(
                outcome.report["site_list"].to_string().contains("Mixer::apply"),
                "{outcome:?}"
            );
        }
        Ok(())
    })
}

#[test]
fn its_own_malloc() -> Result<()> {
    with_devices(|project| {
        for options in ["", "-DFROM_BREAK"] {
            let build = "$CXX -fno-builtin main.o arena.cpp mixer.o -lsystemc -o sim";
            project.check(&format!("{build} {options}"))?;
            // Each payload allocates its array of extensions.
            let outcome = check_result(&project.program("sim"))?;
            let count = outcome.stdout.split(' ').next().and_then(|it| it.parse::<u32>().ok());
            ensure!(count >= Some(998), "{outcome:?}");
        }
        Ok(())
    })
}
