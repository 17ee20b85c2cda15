//! ccache in front of the wrapper, and behind it.

use crate::project::{Project, with_objects};
use anyhow::{Result, ensure};
use std::fs;
use tweto_tests::tool;

/// Compiles two files, and returns how many were hits.
fn hits(project: &Project, compiler: &str) -> Result<usize> {
    let counts = project.sh(&format!(
        "export PATH=\"$PWD/installed:$PATH\" XDG_CACHE_HOME=\"$PWD/support\"
         rm device.o mixer.o; ccache --zero-stats
         for file in device mixer; do {compiler} -O2 -c $file.cpp; done
         ccache --print-stats"
    ))?;
    let hits =
        counts.lines().filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<usize>().ok());
    Ok(hits.sum())
}

/// Installs the wrapper as another build of Tweto would be, with the same size.
fn install(project: &Project, letter: u8) -> Result<()> {
    let version = project.sh("tweto-cxx --version | tail -n 1")?;
    let build = version.trim().rsplit('-').next().unwrap_or_default().as_bytes();
    let mut wrapper = fs::read(tool("tweto-cxx"))?;
    let places = wrapper.windows(build.len()).enumerate().filter(|(_, bytes)| *bytes == build);
    for place in places.map(|(place, _)| place).collect::<Vec<_>>() {
        wrapper[place] = letter;
    }
    fs::write(project.folder.join("download"), wrapper)?;
    // ccache reads the time in whole seconds.
    let date = format!("touch -d @{letter}000000 installed/tweto-cxx");
    project.sh(&format!("install -D download installed/tweto-cxx; {date}")).map(drop)
}

fn check(compiler: &str) -> Result<()> {
    with_objects(|project| {
        project.sh("mkdir links; ln -s \"$(command -v ccache)\" links/tweto-cxx
                    mkdir clang; ln -s \"$(command -v ccache)\" clang/clang++-19")?;
        for version in [b'x', b'y'] {
            install(project, version)?;
            let counts = [hits(project, compiler)?, hits(project, compiler)?];
            ensure!(counts == [0, 2], "{counts:?} hits with version {}", version as char);
        }
        project.check("$CXX main.o device.o mixer.o -lsystemc -o sim")
    })
}

#[test]
fn as_a_prefix() -> Result<()> {
    check("ccache tweto-cxx")
}

#[test]
fn as_a_prefix_that_asks_for_the_version() -> Result<()> {
    check("CCACHE_COMPILERTYPE=clang CCACHE_COMPILERCHECK='%compiler% -v' ccache tweto-cxx")
}

#[test]
fn standing_in_for_the_wrapper() -> Result<()> {
    check("PATH=\"$PWD/links:$PATH\" tweto-cxx")
}

#[test]
fn standing_in_for_clang() -> Result<()> {
    check("PATH=\"$PWD/clang:$PATH\" tweto-cxx")
}
