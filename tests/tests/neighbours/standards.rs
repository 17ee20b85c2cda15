//! A model that is compiled for another C++ standard than the kernel.

use crate::project::with_objects;
use anyhow::{Result, ensure};

#[test]
fn the_message_names_both_standards_and_the_flag() -> Result<()> {
    with_objects(|project| {
        project.write("part.cpp", "#include <sysc/kernel/sc_ver.h>")?;
        let cases = [
            (14, "with -std=c++17\n"),
            (20, "with -std=c++17, or keep C++20 and add -DSC_CPLUSPLUS=201703L\n"),
        ];
        for (standard, remedy) in cases {
            project.sh(&format!("$CXX -std=c++{standard} -fPIC -c part.cpp"))?;
            let link = "$CXX main.o device.o mixer.o part.o -lsystemc -o sim";
            for (options, succeeds) in [
                ("-fuse-ld=bfd", false),
                ("-fuse-ld=gold", false),
                ("-fuse-ld=lld-19", false),
                ("-Wl,--no-demangle", false),
                ("-shared", true),
            ] {
                let said = project.messages(&format!("{link} {options}"), succeeds)?;
                let model = format!("the model was compiled as C++{standard}, but");
                let names_both = said.contains(&model) && said.contains("was built as C++17");
                ensure!(names_both && said.ends_with(remedy), "{options}: {said}");
            }
        }
        project.check(
            "$CXX -std=c++20 -DSC_CPLUSPLUS=201703L main.o device.o mixer.o part.cpp -lsystemc -o sim",
        )
    })
}
