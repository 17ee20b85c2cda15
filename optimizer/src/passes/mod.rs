//! The passes. Each opens with why it is sound, and has file tests in `optimizer/tests/`.

pub(crate) mod fold;
pub(crate) mod idioms;
pub(crate) mod scheduler;
pub(crate) mod specialise;
pub(crate) mod translate;
pub(crate) mod watch;

use crate::import::Importer;
use crate::llvm::{Function, Machine};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::remarks::obstacles::{self, Obstacle};
use crate::remarks::sites::{SiteId, Sites};
use crate::world::World;
use tweto_protocol::report::NativeTarget;
use tweto_protocol::wire::Guidance;
use tweto_protocol::{Address, Spans};

/// The weight of an expected branch, against 1 for an unexpected one.
pub(crate) const LIKELY: u32 = 2000;

/// Cheap enough to run after every change.
const SIMPLIFY: &str = "sroa,early-cse<memssa>,tweto-exact,instcombine<no-verify-fixpoint>,\
                        simplifycfg";
/// Unrolls short loops and forwards stores, which exposes more constants. Moving a load out of a
/// loop waits for O3, because watching folds only the loads that are inside.
const DEEPEN: &str = "reassociate,loop(indvars,loop-deletion,loop-unroll-full),sroa,\
                      gvn<no-pre;no-load-pre>,sccp,tweto-exact,\
                      instcombine<no-verify-fixpoint>,sink,simplifycfg";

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
    pub fn new(world: &'w World<'w>, machine: &'w Machine, guidance: &'w Guidance) -> Self {
        let importer = Importer::new(world, machine, guidance);
        Workshop { world, machine, importer, sites: Sites::default(), contradicted: None }
    }

    /// Whether all that is compiled may be taken for hot: an observed run has chosen it, or a stress
    /// test wants every pass to run.
    pub fn trusts_heat(&self) -> bool {
        self.importer.observed.is_some() || self.world.is_stress_test
    }

    /// One of the budgets for a whole compile.
    pub fn scaled(&self, budget: usize) -> usize {
        budget * if self.trusts_heat() { budget::WHERE_HOT } else { 1 }
    }

    /// Why there is no body to use for a call to `target`, if there is none.
    pub fn refusal(&mut self, target: Address) -> Option<Reason> {
        let helper = self.world.snapshot.design.body_of(target);
        self.importer.units.definition(helper.unwrap_or(target)).err()
    }

    pub fn obstacle(&mut self, target: Address, reason: &Reason) -> Obstacle {
        obstacles::of_function(self.world, &mut self.importer, target, reason)
    }

    /// Reports that `site` calls `target` natively. SystemC and the standard library go unsaid.
    pub fn hinder(&mut self, site: Option<SiteId>, target: Address, reason: &Reason) {
        let Some(site) = site else { return };
        let obstacle = self.obstacle(target, reason);
        if obstacle.remedy.is_some() {
            let function = self.importer.describe(target);
            let symbol = self.importer.symbol(target).unwrap_or_default();
            self.sites.hinder(site, NativeTarget { function, symbol }, obstacle);
        }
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
