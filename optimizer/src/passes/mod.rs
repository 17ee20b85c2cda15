//! The passes. Each opens with why it is sound, and has file tests in `optimizer/tests/`.

pub(crate) mod calm;
pub(crate) mod casts;
pub(crate) mod dispatch;
pub(crate) mod dissolve;
pub(crate) mod expect;
pub(crate) mod fanout;
pub(crate) mod fold;
pub(crate) mod inline;
pub(crate) mod peel;
pub(crate) mod proxies;
pub(crate) mod ring;
pub(crate) mod watch;

use crate::import::Importer;
use crate::llvm::{Function, Machine};
use crate::sites::Sites;
use crate::world::World;
use tweto_protocol::Spans;

/// The weight of an expected branch, against 1 for an unexpected one.
pub(crate) const LIKELY: u32 = 2000;

/// Cheap enough to run after every change.
const SIMPLIFY: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
/// Unrolls short loops and forwards stores, which exposes more constants. Moving a load out of a
/// loop waits for O3, because watching folds only the loads that are inside.
const DEEPEN: &str = "reassociate,loop(indvars,loop-deletion,loop-unroll-full),sroa,\
                      gvn<no-pre;no-load-pre>,sccp,instcombine<no-verify-fixpoint>,sink,\
                      simplifycfg";

/// What every pass works with.
pub(crate) struct Workshop<'w> {
    pub world: &'w World<'w>,
    pub machine: &'w Machine,
    pub importer: Importer<'w>,
    pub sites: Sites,
    /// Memory that was taken as constant and that specialised code writes.
    pub contradicted: Option<Spans>,
}

impl<'w> Workshop<'w> {
    pub fn new(world: &'w World<'w>, machine: &'w Machine) -> Self {
        let importer = Importer::new(world, machine);
        Workshop { world, machine, importer, sites: Sites::default(), contradicted: None }
    }

    pub fn simplify(&self, function: Function) {
        self.run(function, SIMPLIFY);
    }

    pub fn deepen(&self, function: Function) {
        self.run(function, DEEPEN);
    }

    pub fn run(&self, function: Function, pipeline: &str) {
        if cfg!(test) || log::log_enabled!(log::Level::Trace) {
            assert!(function.is_valid(), "a pass broke {}", function.print());
        }
        self.machine.run(function, pipeline);
    }
}
