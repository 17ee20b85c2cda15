//! The ways in which a link reaches SystemC.

use crate::project::{Project, printed, with_objects, with_sources};
use anyhow::{Context, Result, ensure};
use tweto_tests::{Kernel, Release, check_equivalence};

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
        ensure!(said.contains("-static leaves no way to load Tweto"), "{said}");
        ensure!(project.program("sim").run()?.stdout == printed(0..1000, 31));
        Ok(())
    })
}

/// One object stands for a unity build, since the linker redirects no call inside it.
#[test]
fn kernels_that_call_themselves_directly() -> Result<()> {
    with_sources(|project| {
        add_kernel(project, "static", Kernel::Static(Release::V3_0_1))?;
        project.sh("$CXX -isystem static/include -c callbacks.cpp
                    ld -r --whole-archive static/lib/libsystemc.a -o unity.o
                    g++ -shared -Wl,-Bsymbolic-functions unity.o -o libsystemc.so")?;
        for kernel in ["unity.o", "-L. -lsystemc"] {
            project.sh(&format!("$CXX -isystem static/include callbacks.o {kernel} -o sim"))?;
            check_callbacks(project)?;
        }
        let all = "ld -r callbacks.o unity.o -o all.o; $CXX -isystem static/include all.o";
        let said = project.messages(all, true)?;
        ensure!(said.contains("sc_main is in the kernel's own unit"), "{said}");
        Ok(())
    })
}

/// `sim` is `callbacks.cpp`, on a kernel that is hooked through its invoker.
fn check_callbacks(project: &Project) -> Result<()> {
    let program = project.program("sim");
    for way in ["whole", "delta-first"] {
        let printed = check_equivalence(&program.arg(way))?.stdout;
        ensure!(
            printed == "top starts\ntop.late starts\ntop adds 7\ntop.late adds 7\n",
            "{printed}"
        );
    }
    for way in ["stop-in-elaboration", "stop-at-start", "throw-at-start"] {
        let [ours, native] =
            [program.arg(way), program.arg(way).env("TWETO_REPORT", "").env("TWETO", "off")]
                .map(|program| program.run().map(|it| (it.status, it.stdout, it.stderr)));
        let (ours, native) = (ours?, native?);
        ensure!(ours == native, "{way}:\n{ours:?}\n{native:?}");
    }
    let missed = program.arg("initialize").run()?;
    let warning = missed.report["warnings"][0].as_str().unwrap_or_default();
    ensure!(warning.contains("sc_initialize") && missed.stderr.contains(warning), "{missed:?}");
    Ok(())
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

/// Compiles SystemC 2.3.4 into `kernel/`, and the platform beside it. For speed, all the kernel's
/// files are one unit, apart from two that cannot be.
fn compile_with_kernel(project: &Project, compiler: &str, flags: &str) -> Result<()> {
    std::os::unix::fs::symlink(Release::V2_3_4.source()?.join("src"), project.folder.join("src"))?;
    let script = format!(
        "$CXX {flags} -isystem src -c main.cpp device.cpp mixer.cpp
         mkdir kernel; cd kernel
         apart=$(ls ../src/sysc/{{utils/sc_utils_ids,datatypes/fx/sc_fxval}}.cpp)
         find ../src/ -name '*.cpp' -printf '#include <%P>\\n' | sort |
             grep -v -e _ids -e fxval.cpp > all.cpp
         {compiler} -w -fPIC {flags} -I../src -DSC_BUILD -DSC_INCLUDE_FX -c all.cpp $apart
         clang-19 -w -fPIC -I../src -c ../src/sysc/packages/qt/{{qt.c,md/iX86_64.s}} -Wa,--noexecstack"
    );
    project.sh(&script).map(drop)
}

fn link_with_own_kernel(options: &str) -> String {
    format!(
        "clang++-19 -shared {options} kernel/*.o -o libsystemc.so
         $CXX -isystem src {OBJECTS} -L. -lsystemc -o sim"
    )
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn kernels_of_other_standards() -> Result<()> {
    ["-std=c++11", "-std=c++14", "-std=c++20"].into_iter().try_for_each(|standard| {
        with_sources(|project| {
            compile_with_kernel(project, "clang++-19", standard)?;
            project.check(&link_with_own_kernel(""))?;
            project.check(&format!("$CXX -isystem src {OBJECTS} kernel/*.o -o sim"))?;
            project.check(&link_with_own_kernel("-Wl,-Bsymbolic-functions"))
        })
    })
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn a_kernel_as_ubuntu_links_it() -> Result<()> {
    with_objects(|project| {
        add_kernel(project, "ubuntu", Kernel::Ubuntu(Release::V2_3_4))?;
        let kernel = "-Lubuntu/lib -lsystemc \"-Wl,-rpath,$PWD/ubuntu/lib\" -o sim";
        project.check(&format!("$CXX {OBJECTS} {kernel}"))?;
        project.sh(&format!("$CXX callbacks.cpp {kernel}"))?;
        check_callbacks(project)
    })
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn a_kernel_from_a_unity_build() -> Result<()> {
    with_sources(|project| {
        compile_with_kernel(project, "g++ -O1", "")?;
        project.check(&format!("$CXX -isystem src {OBJECTS} kernel/*.o -o sim"))?;
        project.check(&format!(
            "rm kernel/all.o
             $CXX -O0 -w -Isrc -DSC_BUILD -DSC_INCLUDE_FX {OBJECTS} kernel/all.cpp kernel/*.o -o sim"
        ))
    })
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn kernels_with_another_standard_library() -> Result<()> {
    ["-D_GLIBCXX_USE_CXX11_ABI=0", "-D_GLIBCXX_DEBUG"].into_iter().try_for_each(|flag| {
        with_sources(|project| {
            compile_with_kernel(project, "clang++-19", flag)?;
            project.sh(&link_with_own_kernel(""))?;
            check_native(project, flag)
        })
    })
}

#[test]
#[ignore = "builds kernels; make test-long runs it"]
fn a_kernel_inside_the_projects_own_lto() -> Result<()> {
    with_sources(|project| {
        compile_with_kernel(project, "tweto-cxx", "-flto")?;
        project.sh("llvm-ar-19 rcs libsystemc.a kernel/*.o")?;
        let link = format!("$CXX -flto -isystem src {OBJECTS} libsystemc.a -o sim");
        project.check(&link)?;
        let said = project.messages(&format!("{link} -fuse-ld=gold"), true)?;
        ensure!(said.contains("Tweto needs -fuse-ld=lld"), "{said}");
        Ok(())
    })
}
