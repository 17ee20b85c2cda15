//! Why something was left alone. These words reach the report.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// With the name of the executable or library.
    NoBitcode(String),
    DamagedBitcode,
    Kernel,
    Unsupported(&'static str),
    /// With what the budget limits.
    Budget(&'static str),
    Recursion,
    Idle,
    Running,
    UnknownTarget,
    TooManyTargets,
    Cold,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reason::NoBitcode(image) => write!(f, "the code in {image} has no bitcode"),
            Reason::DamagedBitcode => write!(f, "its bitcode is damaged"),
            Reason::Kernel => write!(f, "it is part of the SystemC kernel"),
            Reason::Unsupported(what) => write!(f, "the code uses {what}"),
            Reason::Budget(what) => write!(f, "the optimiser's budget for {what} ran out"),
            Reason::Recursion => write!(f, "it calls itself"),
            Reason::Idle => write!(f, "it did next to no work in the observed run"),
            Reason::Running => f.write_str(tweto_protocol::manifest::ALREADY_RUNNING),
            Reason::UnknownTarget => write!(f, "the target is not known when elaboration ends"),
            Reason::TooManyTargets => write!(f, "there are too many possible targets"),
            Reason::Cold => write!(f, "it is on an error path or another unlikely one"),
        }
    }
}

impl Reason {
    /// `obstacles.rs` has the one for code without bitcode.
    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Reason::DamagedBitcode => "rebuild the file that the warning names",
            Reason::Unsupported(_) => {
                "do without it, or move that code into a noinline function of its own"
            }
            _ => return None,
        })
    }
}
