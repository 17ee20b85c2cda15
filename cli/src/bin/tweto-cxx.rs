fn main() -> std::process::ExitCode {
    tweto::wrapper::main("tweto-cxx", "clang++-19")
}
