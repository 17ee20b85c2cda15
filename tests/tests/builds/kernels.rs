//! The ways in which a link reaches SystemC.

use crate::project::{Project, printed, with_objects, with_sources};
use anyhow::{Context, Result, ensure};
use tweto_tests::{Kernel, Release};

const OBJECTS: &str = "main.o device.o mixer.o";

/// Makes `name` in the project a link to the kernel's installation.
fn add_kernel(project: &Project, name: &str, kernel: Kernel) -> Result<()> {
    let prefix = kernel.install()?.context("a built kernel has a prefix")?;
    Ok(std::os::unix::fs::symlink(prefix, project.folder.join(name))?)
}

/// `sim` must be right, and say in one line why it runs natively.
fn check_native(project: &Project, reason: &str) -> Result<()> {
    let outcome = project.program("sim").run()?;
    ensure!(outcome.stdout == printed(0..1000, 31) && outcome.status.success(), "{outcome:?}");
    ensure!(outcome.stderr.lines().count() == 1 && outcome.stderr.contains(reason), "{outcome:?}");
    Ok(())
}

#[test]
fn a_shared_kernel_under_any_name() -> Result<()> {
    with_objects(|project| {
        project
            .write("libscript.so", "/* Stands for the kernel. */ GROUP(AS_NEEDED(-lsystemc))")?;
        project.sh("ln -s \"$($CLANG -print-file-name=libsystemc.so)\" libkernel.so")?;
        ["\"$PWD/libkernel.so\"", "-L. -lkernel", "-L . -l:libkernel.so", "-L. -lscript"]
            .iter()
            .try_for_each(|kernel| project.check(&format!("$CXX {OBJECTS} {kernel} -o sim")))
    })
}

#[test]
fn systemc_3_as_an_archive_and_with_the_wrong_headers() -> Result<()> {
    with_objects(|project| {
        add_kernel(project, "static", Kernel::Static(Release::V3_0_1))?;
        let said = project.messages(&format!("$CXX {OBJECTS} -Lstatic/lib -lsystemc"), false)?;
        let both = "headers of SystemC 2.3.4, but static/lib/libsystemc.a is SystemC 3.0.1";
        ensure!(said.contains(both), "{said}");

        project.sh("$CXX -isystem static/include -c main.cpp
                    cp static/lib/libsystemc.a liball.a; chmod u+w liball.a; ar rs liball.a mixer.o")?;
        for kernel in [
            "-Lstatic/lib -lsystemc",
            "-fuse-ld=lld-19 -Wl,--gc-sections static/lib/libsystemc.a",
            "-I/usr/include -Lstatic/lib -Wl,-Bstatic -lsystemc -Wl,-Bdynamic",
            "-isystem static/include -L. -lall",
        ] {
            project.check(&format!("$CXX {OBJECTS} {kernel} -o sim"))?;
        }

        let link = format!("$CXX {OBJECTS} -Lstatic/lib -lsystemc -o sim");
        project.sh(&format!("TWETO_SYSTEMC_INCLUDE=/usr/include {link}"))?;
        check_native(project, "set TWETO_SYSTEMC_INCLUDE to those of 3.0.1")?;

        let said = project.messages(&format!("{link} -static -fuse-ld=lld-19"), true)?;
        ensure!(said.contains("a -static program cannot load Tweto"), "{said}");
        ensure!(project.program("sim").run()?.stdout == printed(0..1000, 31));
        Ok(())
    })
}

#[test]
fn a_link_that_cannot_take_the_runtime_is_made_without_it() -> Result<()> {
    with_objects(|project| {
        project.write("forbid.ld", "ASSERT(!DEFINED(tweto_hook_taken), \"no strangers\")")?;
        let link = "$CXX main.o device.o forbid.ld -x c++ - -lsystemc -o sim < mixer.cpp";
        let said = project.messages(link, true)?;
        ensure!(said.contains("no strangers") && said.contains("will run natively"), "{said}");
        ensure!(project.program("sim").run()?.stdout == printed(0..1000, 31));
        Ok(())
    })
}

/// Builds SystemC 2.3.4 and the platform with `flags`, and links them into `sim`.
fn build_with_own_kernel(project: &Project, standard: u32, flags: &str) -> Result<()> {
    std::os::unix::fs::symlink(Release::V2_3_4.source()?, project.folder.join("source"))?;
    // Batches of this size keep apart the two sources that cannot be compiled together.
    project.messages(&format!("CC=clang-19 CXX=clang++-19 cmake -G Ninja -S source -B kernel -DCMAKE_BUILD_TYPE=None \
                 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=20 \
                 -DCMAKE_CXX_STANDARD={standard} '-DCMAKE_CXX_FLAGS=-w {flags}'
             cmake --build kernel; cp -P kernel/src/libsystemc.so* ."
        ),
        true,
    )?;
    project.sh(&format!(
        "$CXX -std=c++{standard} {flags} -w -Isource/src main.cpp device.cpp mixer.cpp -L. -lsystemc -o sim"
    ))?;
    Ok(())
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn kernels_of_other_standards() -> Result<()> {
    [11, 14, 20].into_iter().try_for_each(|standard| {
        with_sources(|project| {
            build_with_own_kernel(project, standard, "")?;
            project.check("true")
        })
    })
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn kernels_that_tweto_must_leave_alone() -> Result<()> {
    let flags = ["-D_GLIBCXX_USE_CXX11_ABI=0", "-D_GLIBCXX_DEBUG", "-Wl,-Bsymbolic-functions"];
    flags.into_iter().try_for_each(|flag| {
        with_sources(|project| {
            build_with_own_kernel(project, 17, flag)?;
            check_native(project, flag.trim_start_matches("-Wl,").trim_end_matches("-functions"))
        })
    })
}
