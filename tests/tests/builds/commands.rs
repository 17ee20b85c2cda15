//! The many forms of a clang command line.

use crate::project::{with_objects, with_sources};
use anyhow::{Result, ensure};

#[test]
fn commands_that_make_no_code_do_just_what_clang_does() -> Result<()> {
    with_sources(|project| {
        project.write("bad.cpp", "int f() { return missing; }\n")?;
        project.write("undefined.cpp", "int f(); int main() { return f(); }\n")?;
        project.sh("$CLANG -c undefined.cpp")?;
        for options in [
            "-E device.cpp",
            "-E -dM -x c++ /dev/null",
            "-MM device.cpp mixer.cpp",
            "-c -MD -MF /dev/stdout -MT x device.cpp",
            "-fsyntax-only device.cpp",
            "bad.cpp -lsystemc",
            "undefined.o -Wl,--as-needed -lsystemc",
            "absent.o -lsystemc",
            "-dumpversion",
            "-dumpmachine",
            "-print-search-dirs",
            "-print-file-name=libsystemc.so",
            "-Wl,--version",
            "--no-such-option",
            "",
        ] {
            let [ours, theirs] = ["$CXX", "$CLANG"].map(|it| format!("{it} {options}"));
            let (ours, theirs) = (project.try_sh(&ours)?, project.try_sh(&theirs)?);
            ensure!(ours == theirs, "{options}:\n{ours:?}\n{theirs:?}");
        }
        Ok(())
    })
}

#[test]
fn the_version_is_clangs_and_then_twetos() -> Result<()> {
    with_sources(|project| {
        for (wrapper, clang) in [("tweto-cxx", "clang++-19"), ("tweto-cc", "clang-19")] {
            let ours = project.sh(&format!("{wrapper} --version"))?;
            let added = ours.strip_prefix(&project.sh(&format!("{clang} --version"))?);
            let expected = concat!("Tweto ", env!("CARGO_PKG_VERSION"));
            ensure!(added.is_some_and(|line| line.starts_with(expected)), "{ours}");
        }
        Ok(())
    })
}

#[test]
fn each_stage_can_be_a_command_of_its_own() -> Result<()> {
    with_objects(|project| {
        let stages = [
            "$CXX -E $file.cpp -o $file.ii; $CXX -c $file.ii",
            "$CXX -S $file.cpp; tweto-cxx -Werror -c $file.s",
            "$CXX -S $file.cpp -o $file.S; tweto-cc -Werror -c $file.S",
            "$CXX -c -emit-llvm $file.cpp; tweto-cxx -O2 -c $file.bc",
            "$CXX -c -save-temps $file.cpp",
            "$CXX -c -fno-integrated-as $file.cpp",
            "$CXX -c -g -gsplit-dwarf -O0 $file.cpp",
            "$CXX -x c++-header device.h -o all.pch; $CXX -include-pch all.pch -c $file.cpp",
        ];
        stages.iter().try_for_each(|stages| {
            project.check(&format!(
                "for file in device mixer; do rm $file.o; {stages}; done
                 $CXX main.o device.o mixer.o -lsystemc -o sim"
            ))
        })
    })
}

#[test]
fn inputs_may_come_in_any_form() -> Result<()> {
    with_objects(|project| {
        project.sh("mkdir 'a b'; cp mixer.o 'a b/it'\\''s.o'; cp mixer.cpp mixer.txt")?;
        project.write("outer", "main.o\n\"@a b/inner\" -o sim")?;
        project.write("a b/inner", "device.o a\\ b/it\\'s.o -lsystemc")?;
        project.write("a b/for linker", "device.o mixer.o -l systemc")?;
        [
            "$CXX @outer",
            "$CXX @<(echo main.o device.o mixer.o -lsystemc) -o sim",
            "$CXX main.o '-Wl,@a b/for linker' -o sim",
            "$CXX main.o device.o -x c++ mixer.txt -lsystemc -o sim",
            "$CXX main.o device.o -x c++ - -lsystemc -o sim < mixer.cpp",
            "$CXX -o sim -- main.o device.o mixer.cpp $($CLANG -print-file-name=libsystemc.so)",
            "$CXX -r device.o mixer.o -o both.o; $CXX main.o both.o -lsystemc -o sim",
            "$CXX -r main.o device.o mixer.o -o all.o; $CXX all.o -lsystemc -Wl,--gc-sections -o sim",
        ]
        .iter()
        .try_for_each(|command| project.check(&format!("rm -f sim; {command}")))
    })
}

#[test]
fn the_wrapper_may_stand_in_for_clang() -> Result<()> {
    with_objects(|project| {
        project.check(
            "mkdir links; ln -s \"$(command -v tweto-cxx)\" links/clang++-19
             PATH=\"$PWD/links:$PATH\" $CLANG main.o device.cpp mixer.cpp -lsystemc -o sim",
        )
    })
}

#[test]
fn a_build_goes_on_without_a_folder_for_support_files() -> Result<()> {
    with_sources(|project| {
        let nowhere = "XDG_CACHE_HOME=\"$PWD/device.h\" TMPDIR=\"$PWD/device.h\"";
        let said = project.messages(&format!("{nowhere} $CXX -c mixer.cpp"), true)?;
        ensure!(said.contains("set XDG_CACHE_HOME") && project.folder.join("mixer.o").exists());
        Ok(())
    })
}

#[test]
fn cpp20_works_on_a_cpp17_kernel() -> Result<()> {
    with_sources(|project| {
        project.check(
            "$CXX -std=c++20 -DSC_CPLUSPLUS=201703L main.cpp device.cpp mixer.cpp -lsystemc -o sim",
        )
    })
}
