//! Shared libraries, and models and kernels that come from `dlopen`.

use crate::project::{check_like_direct, check_result, printed, with_objects};
use anyhow::{Result, ensure};
use tweto_tests::check_equivalence;

#[test]
fn models_from_dlopen() -> Result<()> {
    with_objects(|project| {
        project.sh("$CXX -shared mixer.o -o libmixer.so")?;
        for rest in ["mixer.o", "-L. -lmixer"] {
            project.sh(&format!("$CXX -shared device.o {rest} -o libdevice.so"))?;
            for mode in ["NOW|RTLD_LOCAL", "LAZY|RTLD_LOCAL", "LAZY|RTLD_GLOBAL"] {
                project.check(&format!(
                    "$CXX '-DMODE=RTLD_{mode}' main.o loader.cpp -lsystemc -o sim"
                ))?;
            }
        }
        Ok(())
    })
}

#[test]
fn a_library_that_prefers_its_own_functions_gets_them() -> Result<()> {
    with_objects(|project| {
        project.write(
            "other.cpp",
            "#include \"device.h\"
            unsigned mix(const Mixer&, unsigned, unsigned) { return 0; }",
        )?;
        project.sh("$CXX -shared device.o mixer.o -o libdevice.so
                    $CXX '-DMODE=RTLD_LAZY|RTLD_DEEPBIND' -rdynamic main.o loader.cpp other.cpp \
                        -lsystemc -o sim")?;
        check_result(&project.program("sim")).map(drop)
    })
}

/// The loader would put the second library, with its functions and classes, where the first was.
#[test]
fn a_model_is_closed_and_replaced_during_simulation() -> Result<()> {
    with_objects(|project| {
        project.sh("$CXX -fPIC -shared -DFACTOR=31 device.o mixer.cpp -o libdevice.so
                    $CXX -fPIC -shared -DFACTOR=33 device.o mixer.cpp -o libsecond.so
                    $CXX '-DSECOND=\"./libsecond.so\"' main.o loader.cpp -lsystemc -o sim")?;
        let outcome = check_equivalence(&project.program("sim"))?;
        ensure!(outcome.stdout == format!("unloaded\n{}", printed(500..1000, 33)), "{outcome:?}");
        ensure!(outcome.report["site_list"].to_string().contains("Mixer::apply"), "{outcome:?}");
        Ok(())
    })
}

#[test]
fn a_function_that_is_never_called_need_not_exist() -> Result<()> {
    with_objects(|project| {
        let source = "#include \"device.h\"
            void absent();
            unsigned Mixer::apply(unsigned sum, unsigned value) const {
                if (value == 5000) absent();
                return sum * 31 + value;
            }
            unsigned mix(const Mixer& m, unsigned sum, unsigned value) { return m.apply(sum, value); }";
        project.write("lazy.cpp", source)?;
        for linker in ["bfd", "gold", "lld-19"] {
            project.check(&format!(
                "$CXX -fuse-ld={linker} -fPIC -shared device.o lazy.cpp -o libdevice.so
                 $CXX -DMODE=RTLD_LAZY main.o loader.cpp -lsystemc -o sim"
            ))?;
        }
        project.check("$CXX main.o -L. -ldevice -Wl,--allow-shlib-undefined -lsystemc -o sim")
    })
}

#[test]
fn a_library_has_the_whole_platform() -> Result<()> {
    with_objects(|project| {
        project.write("hide", "{ global: sc_main; local: *; };")?;
        for options in ["", "-Wl,-Bsymbolic", "-Wl,--version-script=hide"] {
            project.sh(&format!(
                "$CXX -shared {options} main.o device.o mixer.o -lsystemc -o libplatform.so"
            ))?;
            for libraries in ["-lplatform -lsystemc", "-lsystemc -lplatform"] {
                project.check(&format!("g++ -Wl,--no-as-needed -L. {libraries} -o sim"))?;
            }
            project.check("$CXX -L. -lplatform -lsystemc -o sim")?;
        }
        Ok(())
    })
}

#[test]
fn the_kernel_comes_from_dlopen() -> Result<()> {
    with_objects(|project| {
        project.sh("$CXX -shared main.o device.o mixer.o -lsystemc -o libplatform.so
                    tweto-cc host.c -o host")?;
        let host = project.program("host");
        check_like_direct(&host.arg("./libplatform.so"))?;
        // The kernel needs an `sc_main` when it is loaded, and never calls this one.
        project.write("early.c", "int sc_main(void) { return 1; }")?;
        project.sh("clang-19 -shared early.c -Wl,--no-as-needed -lsystemc -o libearly.so")?;
        check_like_direct(&host.arg("./libearly.so").arg("./libplatform.so"))
    })
}

#[test]
fn a_privately_loaded_platform_reaches_the_maths_library() -> Result<()> {
    with_objects(|project| {
        let source = r#"#include <cmath>
            #include <systemc>
            SC_MODULE(Top) {
                SC_CTOR(Top) { SC_THREAD(run); }
                volatile double angle = 7.5;
                void run() { std::printf("%g\n", std::sin(angle)); }
            };
            int sc_main(int, char*[]) { Top top("top"); sc_core::sc_start(); return 0; }"#;
        project.write("maths.cpp", source)?;
        project.sh("$CXX -fno-math-errno -fPIC -shared maths.cpp -lsystemc -o libmaths.so
                    tweto-cc host.c -o host")?;
        tweto_tests::check_equivalence(&project.program("host").arg("./libmaths.so")).map(drop)
    })
}

#[test]
fn a_library_that_has_no_use_for_systemc_does_not_come_to_need_it() -> Result<()> {
    with_objects(|project| {
        project.sh("$CXX -shared mixer.o -Wl,--as-needed -lsystemc -lm -o libmixer.so")?;
        let needed = project.sh("readelf -d libmixer.so")?;
        ensure!(needed.contains("(SYMTAB)") && !needed.contains("systemc"), "{needed}");
        Ok(())
    })
}
