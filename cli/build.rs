fn main() {
    // `tweto setup` carries the example platforms.
    println!("cargo::rerun-if-changed=../platforms");
    // See `sc_main` in src/bin/tweto.rs.
    println!("cargo::rustc-link-arg-bin=tweto=-Wl,--export-dynamic-symbol=sc_main,-u,sc_main");
}
