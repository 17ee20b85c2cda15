fn main() -> std::process::ExitCode {
    tweto_optimizer::serve(|_| {})
}
