fn main() -> std::process::ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == "--version") {
        println!("tweto-optimizer {}", tweto::VERSION);
        return std::process::ExitCode::SUCCESS;
    }
    tweto_optimizer::serve(|_| {})
}
