fn main() {
    cxx_build::bridge("src/ffi.rs").std("c++17").warnings_into_errors(true).compile("tweto-bridge");
    println!("cargo::rerun-if-changed=src/ffi.rs");
    println!("cargo::rerun-if-changed=runtime/kernel.h");
}
