//! Linkers, their options, archives and link-time optimisation.

use crate::project::{check_result, with_objects, with_sources};
use anyhow::{Result, ensure};

const LINKERS: [&str; 3] = ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld-19"];
const MOLD: &str = "-fuse-ld=mold";
const OBJECTS: &str = "main.o device.o mixer.o";

/// Nothing calls the first function, and nothing defines what it calls.
const DEAD_CODE: &str = "int absent(); extern int missing; thread_local int counter;
                         int never_called() { return absent() + missing + ++counter; }";

#[test]
fn each_linker_with_each_option() -> Result<()> {
    with_objects(|project| {
        project.write("hide", "{ global: sc_main; local: *; };")?;
        for linker in LINKERS.into_iter().chain([MOLD]) {
            for options in ["-pie", "-no-pie", "-s -Wl,-z,now", "-Wl,--version-script=hide"] {
                project.check(&format!("$CXX {linker} {options} {OBJECTS} -lsystemc -o sim"))?;
            }
        }
        Ok(())
    })
}

#[test]
fn sections_hidden_visibility_and_strip() -> Result<()> {
    with_sources(|project| {
        project.sh("$CXX -ffunction-sections -fdata-sections -fvisibility=hidden \
                    -fvisibility-inlines-hidden -fcf-protection -c main.cpp device.cpp mixer.cpp")?;
        let [bfd, gold, lld] = LINKERS;
        let folding = [gold, lld].map(|linker| format!("{linker} -Wl,--icf=all"));
        folding.iter().map(String::as_str).chain([bfd, MOLD]).try_for_each(|options| {
            project.check(&format!(
                "$CXX {options} -Wl,--gc-sections {OBJECTS} -lsystemc -o sim; strip --strip-all sim"
            ))
        })
    })
}

#[test]
fn a_static_libstdcxx_is_told_from_the_models_own_operator_new() -> Result<()> {
    with_objects(|project| {
        let own =
            "#include <cstdlib>\nvoid* operator new(std::size_t n) { return std::malloc(n); }";
        project.write("own.cpp", own)?;
        project.sh("g++ -c own.cpp")?;
        let turned_off = |options: &str| {
            project.sh(&format!("$CXX -static-libstdc++ {options} {OBJECTS} -lsystemc -o sim"))?;
            anyhow::Ok(check_result(&project.program("sim"))?.report["turned_off"].to_string())
        };
        for options in LINKERS.into_iter().chain([MOLD, "-Wl,-Map=map"]) {
            let list = turned_off(options)?;
            ensure!(list == "[]", "{options}: {list}");
        }
        project.sh("grep -q sc_main map")?;
        let list = turned_off("own.o")?;
        ensure!(list.contains("replaces operator new"), "{list}");
        Ok(())
    })
}

#[test]
fn code_at_fixed_addresses() -> Result<()> {
    with_objects(|project| {
        project.sh("$CXX -shared mixer.o -o libmixer.so; $CXX -fno-pic -c main.cpp device.cpp")?;
        // The function's address is then that of a stub in the executable.
        project.write("taken.cpp", "#include \"device.h\"\nauto taken() { return &mix; }")?;
        for linker in LINKERS {
            for rest in ["mixer.o", "-L. -lmixer", "taken.cpp -L. -lmixer"] {
                let options = format!("{linker} -fno-pic -no-pie");
                project
                    .check(&format!("$CXX {options} main.o device.o {rest} -lsystemc -o sim"))?;
            }
        }
        Ok(())
    })
}

#[test]
fn dead_code_may_have_undefined_references() -> Result<()> {
    with_objects(|project| {
        project.write("dead.cpp", &format!("#include \"mixer.cpp\"\n{DEAD_CODE}"))?;
        project.sh("$CXX -ffunction-sections -fdata-sections -c dead.cpp")?;
        for linker in LINKERS {
            let link = format!("{linker} main.o device.o dead.o -lsystemc -o sim");
            project.check(&format!("$CXX -Wl,--gc-sections {link}"))?;
            ensure!(!project.sh("nm sim")?.contains("never_called"), "{linker} kept dead code");
            let said = project.messages(&format!("$CXX {link}"), false)?;
            ensure!(said.contains("absent"), "{said}");
        }
        Ok(())
    })
}

fn check_lto(option: &str) -> Result<()> {
    with_sources(|project| {
        project.write("dead.cpp", DEAD_CODE)?;
        let compile = format!("{option} -fvisibility=hidden -fwhole-program-vtables");
        project.sh(&format!("$CXX {compile} -c main.cpp device.cpp mixer.cpp dead.cpp"))?;
        for linker in LINKERS {
            project.check(&format!("$CXX {option} {linker} {OBJECTS} -lsystemc -o sim"))?;
        }
        project.check(&format!("$CXX {option} {OBJECTS} dead.o -lsystemc -o sim"))
    })
}

#[test]
fn full_lto() -> Result<()> {
    check_lto("-flto")
}

#[test]
fn thin_lto() -> Result<()> {
    check_lto("-flto=thin")
}

#[test]
fn lto_of_inline_functions_that_several_files_have() -> Result<()> {
    with_objects(|project| {
        project.write("also.cpp", "#include \"device.cpp\"")?;
        for lto in ["-flto", "-flto=thin"] {
            project.sh(&format!(
                "$CXX {lto} -O0 -c device.cpp mixer.cpp; $CXX {lto} -O0 -Dmake_device=also -c also.cpp"
            ))?;
            for linker in LINKERS {
                project.check(&format!("$CXX {lto} {linker} also.o {OBJECTS} -lsystemc -o sim"))?;
            }
        }
        Ok(())
    })
}

#[test]
fn archives_with_unused_members_and_repeated_names() -> Result<()> {
    with_objects(|project| {
        let loud = "#include <cstdio>\nstatic int loud = std::puts(\"an unused member ran\");";
        project.write("unused.cpp", &format!("{loud}\n{DEAD_CODE}"))?;
        project.sh("mkdir a b c; cp device.o a/part.o; cp mixer.o b/part.o
                    $CXX -Wno-unused -c unused.cpp -o c/part.o
                    ar qcs libmodels.a c/part.o a/part.o b/part.o main.o
                    ar qcsT libthin.a c/part.o a/part.o b/part.o main.o")?;
        for linker in LINKERS {
            for library in ["models", "thin"] {
                project
                    .check(&format!("$CXX {linker} -u sc_main -L. -l{library} -lsystemc -o sim"))?;
                ensure!(!project.program("sim").run()?.stdout.contains("unused member"));
            }
        }
        Ok(())
    })
}

/// Clang removes these calls only after the point at which the bitcode is copied.
#[test]
fn calls_that_the_native_code_drops_need_no_definition() -> Result<()> {
    with_objects(|project| {
        let source = "#include \"device.h\"
            void too_large(); void never();
            unsigned Mixer::apply(unsigned sum, unsigned value) const {
                if (__builtin_constant_p(value) && value > 5) too_large();
                return sum * 31 + value;
            }
            unsigned mix(const Mixer& mixer, unsigned sum, unsigned value) {
                if (!__builtin_constant_p(sum)) return mixer.apply(sum, value);
                return never(), 0;
            }";
        project.write("late.cpp", source)?;
        project.check("$CXX main.o device.o late.cpp -lsystemc -o sim")
    })
}

#[test]
fn bitcode_never_speaks_for_another_compilers_copy_of_an_inline_function() -> Result<()> {
    with_objects(|project| {
        let step = |factor: u32| {
            format!(
                "#include \"device.h\"
                 [[gnu::noinline]] inline unsigned step(unsigned s, unsigned v) {{ return s * {factor} + v; }}\n"
            )
        };
        project.write("first.cpp", &(step(31) + "auto keep() { return &step; }"))?;
        let rest = "unsigned Mixer::apply(unsigned s, unsigned v) const { return step(s, v); }
                    unsigned mix(const Mixer& m, unsigned s, unsigned v) { return m.apply(s, v); }";
        project.write("second.cpp", &(step(33) + rest))?;
        project
            .sh("g++ -O2 -c first.cpp; $CXX first.o main.o device.o second.cpp -lsystemc -o sim")?;
        check_result(&project.program("sim")).map(drop)
    })
}
