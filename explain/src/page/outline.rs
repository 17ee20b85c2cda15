//! Reduces a design of any size to a graph that a page can show.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use tweto_protocol::report::{EdgeKind, NodeKind, Report};

/// More than these are slow to lay out, and hard to read.
const BOXES: usize = 40;
const ARROWS: usize = 90;
/// Merging the hierarchy into fewer boxes than this would hide the design.
const FEWEST_BOXES: usize = 6;

/// The later, the more it needs to be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Passive,
    Optimized,
    Native,
}

/// One instance, or several.
#[derive(Clone)]
pub(super) struct Item {
    pub name: String,
    pub kind: NodeKind,
    pub count: usize,
    pub state: State,
    pub library: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Outline {
    pub items: Vec<Item>,
    pub edges: BTreeSet<(usize, usize, EdgeKind)>,
    /// What was done to make it fit.
    pub notes: Vec<String>,
}

impl Outline {
    pub fn of(report: &Report) -> Outline {
        let mut outline = Outline::whole(report);
        if !outline.fits() {
            let note = "Instances whose names differ only in their numbers share a box.";
            outline = outline.merged(without_numbers, note);
        }
        if !outline.fits() {
            outline = outline.without_channels();
        }
        let deepest = outline.items.iter().map(|item| item.name.split('.').count()).max();
        let mut best = outline.clone();
        for depth in (1..deepest.unwrap_or(0)).rev() {
            let ancestor = |name: &str| name.split('.').take(depth).collect::<Vec<_>>().join(".");
            let note = format!("Modules below level {depth} are part of their parent's box.");
            let merged = outline.merged(ancestor, &note);
            if best.fits() || merged.items.len() < FEWEST_BOXES {
                break;
            }
            best = merged;
        }
        best.busiest()
    }

    /// Leaves out what is bound to nothing and runs nothing, such as a mere container.
    fn whole(report: &Report) -> Outline {
        let mut states = HashMap::new();
        for process in &report.process_list {
            let state = if process.optimized { State::Optimized } else { State::Native };
            let host = states.entry(process.name.rsplit_once('.').unwrap_or_default().0);
            host.and_modify(|known: &mut State| *known = state.max(*known)).or_insert(state);
        }
        let items = report.graph.nodes.iter().map(|node| {
            let state = states.get(&*node.name).copied().unwrap_or(State::Passive);
            let state = if node.library.is_some() { State::Native } else { state };
            let (name, library) = (node.name.clone(), node.library.clone());
            Item { name, kind: node.kind, count: 1, state, library }
        });
        let edges = report.graph.edges.iter().map(|edge| (edge.from, edge.to, edge.kind));
        let all = Outline { items: items.collect(), edges: edges.collect(), notes: Vec::new() };
        let bound: HashSet<_> = all.edges.iter().flat_map(|edge| [edge.0, edge.1]).collect();
        all.only(|index| bound.contains(&index) || all.items[index].state != State::Passive)
    }

    fn fits(&self) -> bool {
        self.items.len() <= BOXES && self.edges.len() <= ARROWS
    }

    fn only(&self, is_kept: impl Fn(usize) -> bool) -> Outline {
        let kept: Vec<_> = (0..self.items.len()).filter(|&index| is_kept(index)).collect();
        let place = |index| kept.binary_search(&index).ok();
        let edges =
            self.edges.iter().filter_map(|&(a, b, kind)| Some((place(a)?, place(b)?, kind)));
        let items = kept.iter().map(|&index| self.items[index].clone()).collect();
        Outline { items, edges: edges.collect(), notes: self.notes.clone() }
    }

    /// Joins the items that get the same name.
    fn merged(&self, rename: impl Fn(&str) -> String, note: &str) -> Outline {
        let (mut groups, mut items) = (HashMap::new(), Vec::<Item>::new());
        let mut place = |item: &Item| {
            let name = rename(&item.name);
            let index = *groups.entry(name.clone()).or_insert(items.len());
            match items.get_mut(index) {
                None => items.push(item.clone()),
                Some(group) => {
                    (group.name, group.count) = (name, group.count + item.count);
                    group.state = group.state.max(item.state);
                    group.library = group.library.take().or(item.library.clone());
                }
            }
            index
        };
        let places: Vec<_> = self.items.iter().map(&mut place).collect();
        let edges = self.edges.iter().map(|&(from, to, kind)| (places[from], places[to], kind));
        let note = (items.len() < self.items.len()).then(|| note.to_owned());
        let notes = self.notes.iter().cloned().chain(note).collect();
        Outline { items, edges: edges.collect(), notes }
    }

    /// Joins each channel's writers to its readers.
    fn without_channels(mut self) -> Outline {
        let is_channel: Vec<_> = self.items.iter().map(|it| it.kind == NodeKind::Channel).collect();
        let mut writers = BTreeMap::<usize, Vec<usize>>::new();
        for &(from, to, _) in self.edges.iter().filter(|edge| is_channel[edge.1]) {
            writers.entry(to).or_default().push(from);
        }
        let through = self.edges.iter().flat_map(|&(channel, reader, kind)| {
            let writers = writers.get(&channel).into_iter().flatten().take(BOXES);
            writers.map(move |&writer| (writer, reader, kind))
        });
        let through: Vec<_> = through.collect();
        self.edges.extend(through);
        let note = "Channels are left out, and arrows go from their writers to their readers.";
        self.notes.extend(is_channel.contains(&true).then(|| note.into()));
        self.only(|index| !is_channel[index])
    }

    /// As many as fit, of the items with the most bindings, and of those that run natively.
    fn busiest(self) -> Outline {
        let mut ranks: Vec<_> = self.items.iter().map(|item| (0, item.state)).zip(0..).collect();
        self.edges.iter().flat_map(|edge| [edge.0, edge.1]).for_each(|end| ranks[end].0.0 += 1);
        ranks.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
        let first = |count| {
            let kept: HashSet<usize> = ranks.iter().take(count).map(|&(_, index)| index).collect();
            self.only(|index| kept.contains(&index))
        };
        let mut outline = (0..=BOXES).rev().map(first).find(Outline::fits).unwrap_or_default();
        let (shown, all) = (outline.items.len(), self.items.len());
        let note = format!("Only the {shown} with the most bindings are shown, of {all}.");
        outline.notes.extend((shown < all).then_some(note));
        outline
    }
}

fn without_numbers(name: &str) -> String {
    let mut pattern = String::new();
    for c in name.chars() {
        if !(c.is_ascii_digit() && pattern.ends_with('*')) {
            pattern.push(if c.is_ascii_digit() { '*' } else { c });
        }
    }
    pattern
}
