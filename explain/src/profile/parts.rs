//! Decides which part of the simulation a sample belongs to.
//!
//! The innermost function decides, inlined or not. Some have no purpose of their own, such as a
//! container's, and leave the decision to their caller.

use super::binary::{CodeKind, Frame, Scope};
use cpp_demangle::{DemangleOptions, Symbol};
use std::rc::Rc;
use tweto_bridge::library::{self, RUNTIME_NAMESPACE, THREAD_SWITCHES};
use tweto_bridge::origin::{Origin, UNKNOWN_FILE};
use tweto_protocol::remedy;
use tweto_protocol::report::Part;
use tweto_protocol::samples::ImageKind;

pub(super) struct Verdict {
    pub part: Part,
    pub function: String,
    /// For code without bitcode: the library's name, and the remedy.
    pub library: Option<(String, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Certain(Part),
    /// Transport's, unless the scheduler is the caller.
    Time,
    /// The C or C++ library's if the model called it, and otherwise its caller's.
    System,
}

/// What one function says of a sample. The name is mangled, or lacks its class.
type Finding<'f> = (Claim, &'f Frame, Option<&'f str>);

pub(super) fn judge(stack: &[Rc<Frame>]) -> Verdict {
    let mut held: Option<Finding> = None;
    for found in stack.iter().flat_map(|frame| findings(frame)) {
        held = match (held.map(|held| held.0), found.0) {
            (Some(Claim::System), Claim::Certain(Part::Model)) => break,
            (Some(Claim::Time), Claim::Certain(part)) if part != Part::Scheduler => break,
            (_, Claim::Certain(_)) => return verdict(found),
            // The outermost function of the C library is the one that the model knows.
            (None | Some(Claim::System), _) => Some(found),
            _ => held,
        };
    }
    match (held, stack.first()) {
        (Some(held), _) => verdict(held),
        (_, Some(frame)) => verdict((Claim::Certain(Part::Model), frame, frame.symbol.as_deref())),
        (None, None) => {
            let name = "code in no file".to_owned();
            let library = Some((name.clone(), None));
            Verdict { part: Part::WithoutBitcode, function: name, library }
        }
    }
}

fn findings(frame: &Frame) -> Vec<Finding<'_>> {
    let symbol = frame.symbol.as_deref();
    let by_symbol = symbol.and_then(origin_of);
    let claim = match (frame.kind, Origin::of_library(&frame.library)) {
        (CodeKind::Stub, _) => None,
        _ if frame.image == ImageKind::Plugin => Some(Claim::Certain(Part::Transport)),
        (_, Some(Origin::Standard)) => Some(Claim::System),
        (CodeKind::Runtime, _) | (_, Some(_)) => {
            let is_cpp = symbol.is_some_and(|symbol| symbol.starts_with("_Z"));
            claim_of(by_symbol.filter(|_| is_cpp).or(Some(Origin::Kernel)))
        }
        // A kernel may be linked into the executable. A library has its own modules' sockets.
        (CodeKind::WithoutBitcode, _) => match by_symbol {
            Some(origin) if frame.image == ImageKind::Executable => claim_of(Some(origin)),
            _ => Some(Claim::Certain(Part::WithoutBitcode)),
        },
        (CodeKind::WithBitcode, _) if !frame.scopes.is_empty() => {
            let scopes = frame.scopes.iter();
            return scopes
                .filter_map(|it| Some((claim_of_scope(it)?, frame, Some(&*it.name))))
                .collect();
        }
        (CodeKind::WithBitcode, _) => {
            // Without a line table, the model's code is part of what calls it.
            let wraps = symbol.is_some_and(library::is_call_wrapper);
            claim_of(by_symbol.filter(|_| !wraps))
        }
    };
    claim.map(|claim| (claim, frame, symbol)).into_iter().collect()
}

fn origin_of(symbol: &str) -> Option<Origin> {
    let is_switch = THREAD_SWITCHES.iter().any(|it| symbol.trim_start_matches('_').starts_with(it));
    if is_switch { Some(Origin::Kernel) } else { Origin::of_symbol(symbol) }
}

fn claim_of_scope(Scope { name, file, .. }: &Scope) -> Option<Claim> {
    let is_runtime = name.contains(RUNTIME_NAMESPACE);
    if is_runtime && (file == UNKNOWN_FILE || library::is_tree_helper(name)) {
        return None;
    }
    let by_name = Origin::of_symbol(name).filter(|_| name.starts_with("_Z"));
    claim_of(by_name.or_else(|| Origin::of_file(file)))
}

fn claim_of(origin: Option<Origin>) -> Option<Claim> {
    Some(match origin {
        None | Some(Origin::Datatypes) => Claim::Certain(Part::Model),
        Some(Origin::Transport) => Claim::Certain(Part::Transport),
        Some(Origin::Kernel) => Claim::Certain(Part::Scheduler),
        Some(Origin::Time) => Claim::Time,
        Some(Origin::Standard) => return None,
    })
}

fn verdict((claim, frame, name): Finding) -> Verdict {
    let part = match claim {
        Claim::Certain(part) => part,
        Claim::Time => Part::Transport,
        Claim::System => Part::WithoutBitcode,
    };
    let function = match name.filter(|name| !name.is_empty()) {
        _ if frame.image == ImageKind::Plugin => "Tweto's checks of watched words".into(),
        Some(name) => demangle(name).unwrap_or_else(|| with_file(name, frame)),
        None => format!("unnamed code in {}", frame.library),
    };
    let library = (part == Part::WithoutBitcode).then(|| {
        let name = (frame.image != ImageKind::Executable).then_some(&*frame.library);
        let (_, remedy) = remedy::for_missing_bitcode(name, frame.is_among_bitcode);
        (frame.library.clone(), (claim != Claim::System).then_some(remedy))
    });
    Verdict { part, function, library }
}

/// Without -g an inlined function has no class, and `read` alone says little.
fn with_file(name: &str, frame: &Frame) -> String {
    let scope = frame.scopes.iter().find(|scope| scope.name == name);
    let file = scope.and_then(|scope| scope.file.rsplit('/').next());
    file.map_or(name.into(), |file| format!("{name} in {file}"))
}

/// A thunk gets the name of the function that it leads to.
fn demangle(name: &str) -> Option<String> {
    let real = name.strip_prefix("_ZT").and_then(|thunk| Some(&thunk[thunk.find('N')?..]));
    let mangled = format!("_Z{}", real.or_else(|| name.strip_prefix("_Z"))?);
    let symbol = Symbol::new(mangled).ok()?;
    symbol.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_kernels_thread_switch_is_the_schedulers() {
        for symbol in ["_qt_blocki", "qt_block", "sc_cor_qt_yieldhelp"] {
            assert_eq!(origin_of(symbol), Some(Origin::Kernel), "{symbol}");
        }
    }

    #[test]
    fn a_thunk_is_named_after_its_function() {
        for symbol in ["_ZN3Ram4readEi", "_ZThn8_N3Ram4readEi", "_ZTv0_n24_N3Ram4readEi"] {
            assert_eq!(demangle(symbol).as_deref(), Some("Ram::read"), "{symbol}");
        }
    }
}
