//! The design as the report shows it: its instances, and which of them is bound to which.

use crate::ffi::{Category, Kernel};
use crate::text;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use tweto_protocol::report::{Edge, EdgeKind, Graph, Node, NodeKind};
use tweto_protocol::snapshot::{Design, Memory};
use tweto_protocol::{Address, Span, rtti};

const PORT: &[u8] = b"N7sc_core9sc_port_bI";

/// One `sc_object`, and what it added to the design.
pub(crate) struct Member {
    pub handle: u64,
    /// Its index among the members, where it comes earlier.
    pub parent: Option<usize>,
    pub constants: Range<usize>,
    pub tables: Range<usize>,
}

/// An instance is an index into `graph.nodes`, and an object is one into `Design::constants`.
#[derive(Default)]
pub struct Topology {
    pub graph: Graph,
    /// The vptr of each instance.
    pub classes: Vec<Address>,
    /// The instance that each object is, or is a part of.
    pub owners: Vec<Option<usize>>,
    /// The socket, export or instance that each object is a base or a part of, as a number.
    pub endpoints: Vec<usize>,
    /// The endpoints that the ports and sockets of each instance are bound to.
    pub bound: Vec<BTreeSet<usize>>,
    /// The instance that each process belongs to.
    pub hosts: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    /// The path from a target back to its initiator, which the forward one implies.
    Backward,
    Input,
    Other,
}

pub(crate) fn survey(
    kernel: &Kernel,
    memory: &dyn Memory,
    design: &Design,
    members: &[Member],
) -> Topology {
    let count = design.constants.len();
    let (owners, mut endpoints) = (vec![None; count], vec![usize::MAX; count]);
    for (index, member) in members.iter().enumerate() {
        endpoints[member.constants.clone()].fill(index);
    }
    let mut topology = Topology { owners, endpoints, ..Topology::default() };
    let objects = design.constants.iter().enumerate().rev();
    let objects: HashMap<_, _> = objects.map(|(index, span)| (span.start, index)).collect();
    let (mut instances, mut parents) = (Vec::<Option<usize>>::new(), Vec::new());
    let (mut directions, mut bindings) = (HashMap::new(), Vec::new());
    for member in members {
        let (object, around) = (kernel.describe(member.handle), member.parent);
        let mut instance = around.and_then(|parent| instances[parent]);
        let kind = match object.category {
            Category::Module => Some(NodeKind::Module),
            Category::Channel => Some(NodeKind::Channel),
            _ => None,
        };
        if let Some(kind) = kind {
            parents.push(instance.replace(parents.len()));
            let name = text(object.name).unwrap_or_default();
            topology.graph.nodes.push(Node { name, kind, library: None });
            topology.classes.push(memory.pointer(Address(object.whole)).unwrap_or_default());
            topology.bound.push(BTreeSet::new());
        }
        instances.push(instance);
        topology.owners[member.constants.clone()].fill(instance);
        if matches!(object.category, Category::Method | Category::Thread | Category::CThread) {
            topology.hosts.push(instance);
        }
        let Some(instance) = instance else { continue };
        let tables = design.tables[member.tables.clone()].iter();
        for interface in tables.flat_map(|&table| pointers(memory, table)) {
            let Some(&interface) = objects.get(&interface) else { continue };
            topology.bound[instance].insert(topology.endpoints[interface]);
            if matches!(object.category, Category::Port) {
                let port = Address(object.whole);
                let class = directions.entry(memory.pointer(port));
                bindings.push((
                    instance,
                    interface,
                    *class.or_insert_with(|| direction(memory, port)),
                ));
            }
        }
    }
    topology.graph.edges = edges(&bindings, &parents, &topology.owners);
    topology
}

/// A port that only passes a child's port on has the same interface, and gets no edge of its own.
fn edges(
    bindings: &[(usize, usize, Direction)],
    parents: &[Option<usize>],
    owners: &[Option<usize>],
) -> Vec<Edge> {
    let mut passed_on = BTreeSet::new();
    for &(instance, interface, _) in bindings {
        let ancestors = std::iter::successors(parents[instance], |&inner| parents[inner]);
        passed_on.extend(ancestors.map(|ancestor| (ancestor, interface)));
    }
    let edge = |&(user, interface, direction): &(usize, usize, Direction)| {
        let owner = owners[interface].filter(|_| !passed_on.contains(&(user, interface)))?;
        let (from, to, kind) = match direction {
            Direction::Forward => (user, owner, EdgeKind::Socket),
            Direction::Backward => return None,
            Direction::Input => (owner, user, EdgeKind::Port),
            Direction::Other => (user, owner, EdgeKind::Port),
        };
        Some(Edge { from, to, kind })
    };
    bindings.iter().filter_map(edge).collect::<BTreeSet<_>>().into_iter().collect()
}

fn pointers(memory: &dyn Memory, table: Span) -> impl Iterator<Item = Address> {
    (table.start.0..table.end.0).step_by(8).filter_map(|at| memory.pointer(Address(at)))
}

fn direction(memory: &dyn Memory, port: Address) -> Direction {
    let bases = rtti::bases(memory, port);
    let interface = bases.iter().find_map(|base| base.name.strip_prefix(PORT)).unwrap_or_default();
    let known: [(&[u8], _); 4] = [
        (b"N3tlm19tlm_fw_transport_if", Direction::Forward),
        (b"N3tlm19tlm_bw_transport_if", Direction::Backward),
        (b"NS_15sc_signal_in_if", Direction::Input),
        (b"NS_13sc_fifo_in_if", Direction::Input),
    ];
    let found = known.into_iter().find(|(name, _)| interface.starts_with(name));
    found.map_or(Direction::Other, |(_, direction)| direction)
}
