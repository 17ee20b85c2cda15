fn main() {
    // The crate carries the models' sources, and cargo would not notice a new one.
    println!("cargo::rerun-if-changed=../models");
}
