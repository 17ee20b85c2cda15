fn main() -> std::process::ExitCode {
    tweto_wrapper::main("tweto-cxx", "clang++-19")
}
