//! Works out through which instances each call site is reached.
//!
//! The manifest says which objects each call may go to, and instances that share code share those
//! sets. So the walk starts at each process's own module, and wherever a port is bound to one of a
//! call's objects it follows that binding alone.

use std::collections::{BTreeSet, HashMap};
use tweto_bridge::Topology;
use tweto_protocol::manifest::{Call, CallGraph};
use tweto_protocol::report::Report;

/// A site lists this many at most.
const ROUTES: usize = 16;
/// Inlining can make the graph of calls a cycle.
const DEPTH: usize = 64;

type Route = Vec<usize>;

pub(crate) fn add(report: &mut Report, calls: &CallGraph, topology: &Topology) {
    let set = |objects: &Vec<usize>| {
        let endpoint = |&it: &usize| Some((*topology.endpoints.get(it)?, topology.owners[it]?));
        let endpoints: HashMap<_, _> = objects.iter().filter_map(endpoint).collect();
        Receivers { owners: endpoints.values().copied().collect(), endpoints }
    };
    let receivers = calls.receivers.iter().map(set).collect();
    let (arrivals, found) = Default::default();
    let mut walk = Walk { calls, topology, receivers, arrivals, found };
    let processes = report.process_list.iter().zip(&calls.entries).zip(&topology.hosts);
    for ((_, entry), host) in processes.filter(|((process, _), _)| process.optimized) {
        entry.iter().for_each(|&clone| walk.visit(clone, host.iter().copied().collect(), 0));
    }
    let name = |instance: usize| topology.graph.nodes[instance].name.clone();
    for site in report.site_list.iter_mut().chain(&mut report.native_call_list) {
        let routes = walk.found.remove(&site.mark).unwrap_or_default();
        site.has_more_routes = routes.len() > ROUTES;
        let listed = routes.into_iter().filter(|route| !route.is_empty()).take(ROUTES);
        site.routes = listed.map(|route| route.into_iter().map(name).collect()).collect();
    }
}

struct Receivers {
    /// With the owner of each.
    endpoints: HashMap<usize, usize>,
    owners: BTreeSet<usize>,
}

struct Walk<'w> {
    calls: &'w CallGraph,
    topology: &'w Topology,
    receivers: Vec<Receivers>,
    /// The ways by which each clone has been entered in each instance.
    arrivals: HashMap<(usize, Option<usize>), BTreeSet<Route>>,
    /// By the site's mark.
    found: HashMap<u32, BTreeSet<Route>>,
}

impl Walk<'_> {
    fn visit(&mut self, clone: usize, route: Route, depth: usize) {
        let here = route.last().copied();
        if depth > DEPTH || !admit(self.arrivals.entry((clone, here)).or_default(), &route) {
            return;
        }
        for call in self.calls.clones.get(clone).into_iter().flatten() {
            for next in self.destinations(here, call) {
                let onward = route.iter().copied().chain(next.filter(|_| next != here)).collect();
                match (call.callee, call.mark) {
                    (Some(callee), _) => self.visit(callee, onward, depth + 1),
                    (None, Some(mark)) => _ = admit(self.found.entry(mark).or_default(), &onward),
                    (None, None) => {}
                }
            }
        }
    }

    /// The instances that `call` leads to from `here`. A call to any other object stays here.
    fn destinations(&self, here: Option<usize>, call: &Call) -> Vec<Option<usize>> {
        let Some(Receivers { endpoints, owners }) = self.receivers.get(call.receivers) else {
            return vec![here];
        };
        let ports = here.filter(|_| call.mark.is_some()).map(|here| &self.topology.bound[here]);
        let bound = ports.into_iter().flatten().filter_map(|endpoint| endpoints.get(endpoint));
        let bound: BTreeSet<_> = bound.copied().map(Some).collect();
        if !bound.is_empty() {
            bound.into_iter().take(ROUTES + 1).collect()
        } else if owners.is_empty() || here.is_some_and(|here| owners.contains(&here)) {
            vec![here]
        } else {
            owners.iter().copied().map(Some).take(ROUTES + 1).collect()
        }
    }
}

/// Keeps one more than is listed, to show that there are more.
fn admit(routes: &mut BTreeSet<Route>, route: &Route) -> bool {
    routes.len() <= ROUTES && routes.insert(route.clone())
}
