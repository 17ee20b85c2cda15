use std::process::Command;

fn main() {
    let headers = Command::new("llvm-config-19").arg("--includedir").output();
    let headers = headers.expect("llvm-config-19 is missing: install llvm-19-dev").stdout;
    let sources = [
        "analysis",
        "continuation",
        "edit",
        "lines",
        "passes",
        "pins",
        "probes",
        "semantics",
        "slots",
    ];
    // One unit, since reading LLVM's headers takes most of the time.
    let unit = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("shim.cpp");
    std::fs::write(&unit, sources.map(|name| format!("#include <{name}.cpp>\n")).concat()).unwrap();
    cc::Build::new()
        .cpp(true)
        .compiler("clang++-19")
        .std("c++17")
        .opt_level(1)
        .flags(["-fno-exceptions", "-DNDEBUG", "-isystem"])
        .flag(String::from_utf8_lossy(&headers).trim())
        .warnings_into_errors(true)
        .include("shim")
        .file(unit)
        .compile("tweto-shim");
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../wrapper/embed/loop_state.h");
}
