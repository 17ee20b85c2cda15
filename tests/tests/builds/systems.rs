//! CMake, make and autoconf.

use crate::project::with_sources;
use anyhow::{Result, ensure};

const CMAKE: &str = "CC=tweto-cc CXX=tweto-cxx cmake -S . -B 'build dir' -DCMAKE_BUILD_TYPE=Release \
                     -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=\"$PWD\"";

#[test]
fn cmake_with_ninja_response_files_and_precompiled_headers() -> Result<()> {
    with_sources(|project| {
        project.check(&format!(
            "CMAKE_NINJA_FORCE_RESPONSE_FILE=1 {CMAKE} -G Ninja -DPRECOMPILE=ON
             cmake --build 'build dir' --verbose | grep -c 'tweto-cxx.*@CMakeFiles/sim'
             test -s 'build dir/CMakeFiles/sim.dir/cmake_pch.hxx.pch'"
        ))
    })
}

#[test]
fn cmake_with_make_shared_libraries_and_ccache() -> Result<()> {
    with_sources(|project| {
        project.check(&format!(
            "{CMAKE} -G 'Unix Makefiles' -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
             cmake --build 'build dir'
             ccache --zero-stats
             cmake --build 'build dir' --clean-first"
        ))?;
        let counts = project.sh("ccache --print-stats")?;
        ensure!(counts.contains("direct_cache_hit\t3\n"), "{counts}");
        Ok(())
    })
}

#[test]
fn a_plain_makefile_with_dependency_files() -> Result<()> {
    with_sources(|project| {
        project.check("make CXX=tweto-cxx")?;
        project.sh("make -q")?;
        let stale = project.sh("make -n -W device.h CXX=tweto-cxx")?;
        ensure!(stale.matches(" -c ").count() == 3, "{stale}");
        Ok(())
    })
}

#[test]
fn configure_finds_what_it_finds_with_clang() -> Result<()> {
    with_sources(|project| {
        project.sh("autoconf && autoheader")?;
        let configure = |cc: &str, cxx: &str| {
            // Every probe links the kernel, and in none does the kernel find `sc_main`.
            let libraries = "LIBS='-Wl,--as-needed -lsystemc'";
            project.sh(&format!("./configure -q CC={cc} CXX={cxx} {libraries}; cat config.h"))
        };
        let ours = configure("tweto-cc", "tweto-cxx")?;
        ensure!(ours.contains("#define HAVE_DLCLOSE 1") && ours.contains("#undef HAVE_NO_SUCH"));
        ensure!(ours == configure("clang-19", "clang++-19")?, "{ours}");
        Ok(())
    })
}
