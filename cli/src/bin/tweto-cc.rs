fn main() -> std::process::ExitCode {
    tweto::wrapper::main("tweto-cc", "clang-19")
}
