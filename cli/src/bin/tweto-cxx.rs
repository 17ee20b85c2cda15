fn main() -> std::process::ExitCode {
    tweto_wrapper::main(tweto_wrapper::CXX)
}
