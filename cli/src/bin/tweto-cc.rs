fn main() -> std::process::ExitCode {
    tweto_wrapper::main("tweto-cc", "clang-19")
}
