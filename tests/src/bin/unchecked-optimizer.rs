//! An optimiser whose code folds watched words and never checks them, to show that tests notice.

fn main() -> std::process::ExitCode {
    tweto_optimizer::serve(|manifest| {
        manifest.layout.watches.iter_mut().for_each(|watch| watch.words.clear());
    })
}
