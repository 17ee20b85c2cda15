//! Follows the next steps without running them, and records what is left of them once the program
//! counter and the guest's code are constants.
//!
//! The invariant: a trace does what some whole number of steps would do, and nothing else.
//!
//! - It is entered only while the counter and the settings have their values.
//! - Each branch, and each guess at a value or an address, has a guard.
//! - No store of a step is made before all of its guards have passed. A guard that fails leaves
//!   memory as it was at the start of its step or of an earlier one, so the loop can take over.
//! - A load comes after the guards that the model has before it, so the loop would make it too.
//! - A step that calls native code, or leaves the loop, is not traced.

mod cells;
pub(crate) mod graph;
mod guards;
mod memory;

pub(crate) use cells::Update;
pub(crate) use guards::Expectation;

use crate::budget;
use crate::knowledge::{Knowledge, Word};
use crate::machine::{Bound, Domain, Machine, Site, Stop, TRAPS};
use crate::overlay::Overlay;
use cells::{Cell, Cells};
use graph::{FROM_COUNTER, FROM_GUEST, Graph, Instruction, Value};
use guards::Joinable;
use memory::Write;
use tweto_protocol::steps::{Operator, Width};
use tweto_protocol::{Address, Span, Spans};

/// A way out of a trace, after so many `steps`.
#[derive(Debug)]
pub(crate) struct Exit {
    pub steps: u32,
    pub updates: Vec<Update>,
    /// The counter there, if it is a constant.
    pub counter: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub graph: Graph,
    pub expectations: Vec<Expectation>,
    /// The first is before any step, and the last is where the trace ends.
    pub exits: Vec<Exit>,
    /// The positions of the guards that say how many more steps there is time for.
    pub limits: Vec<usize>,
    pub steps: u32,
    /// The counter at each step.
    pub counters: Vec<u64>,
}

pub(crate) struct Tracer<'t> {
    knowledge: &'t mut Knowledge,
    read_only: &'t Spans,
    trace: Trace,
    cells: Cells,
    joinable: Joinable,
    /// What the trace has stored to guest memory.
    overlay: Overlay,
    /// Whether memory is still as the latest exit needs it.
    can_go_back: bool,
    /// The rest is of the step in hand.
    expected: Vec<(Word, Site)>,
    to_state: Vec<Write>,
    to_memory: Vec<Write>,
    new_settings: Vec<(Word, u64)>,
}

impl<'t> Tracer<'t> {
    pub fn new(knowledge: &'t mut Knowledge, read_only: &'t Spans) -> Self {
        let (trace, cells, joinable, overlay, to_state, to_memory, new_settings, expected) =
            Default::default();
        Tracer {
            knowledge,
            read_only,
            trace,
            cells,
            joinable,
            overlay,
            can_go_back: true,
            expected,
            to_state,
            to_memory,
            new_settings,
        }
    }

    /// Traces from this moment, at which the counter is `start`, up to a counter that `ends` it.
    pub fn run(
        mut self,
        machine: &mut Machine<Value>,
        (bound, frame): (&Bound, u64),
        start: u64,
        mut ends: impl FnMut(u64, &Trace) -> bool,
    ) -> Result<Trace, Stop> {
        let (word, mut counter) = (self.knowledge.counter, Some(start));
        let cell = |value: Value| Cell { word, value, held: Some(value), is_bookkeeping: true };
        self.cells.0.push(cell(start.into()));
        self.trace.exits.push(Exit { steps: 0, updates: Vec::new(), counter });
        while let Some(now) = counter {
            let is_long = self.trace.steps >= budget::STEPS_IN_A_TRACE
                || self.trace.graph.instructions.len() >= budget::TRACE_SIZE;
            if self.trace.steps > 0 && (is_long || ends(now, &self.trace)) {
                break;
            }
            let value = Value { bits: now, node: None, origin: FROM_COUNTER };
            self.cells.put(&mut self.trace.graph, Cell { held: None, ..cell(value) });
            self.trace.counters.push(now);
            let length = self.trace.graph.instructions.len();
            match machine.step(bound, frame, &mut self).and_then(|()| self.next_counter()) {
                Ok(next) => counter = next,
                Err(stop) if stop == Stop::Mistaken || self.trace.steps == 0 => return Err(stop),
                Err(_) => {
                    self.trace.counters.pop();
                    self.drop_guards_from(length);
                    break;
                }
            }
            self.commit()?;
            self.trace.steps += 1;
        }
        self.add_exit(counter);
        Ok(self.trace)
    }

    /// Makes the counter a constant if the step chooses among constants, as a branch does.
    fn next_counter(&mut self) -> Result<Option<u64>, Stop> {
        let word = self.knowledge.counter;
        let next = self.read(word.address.into(), word.size, Site::OWN)?;
        let mut source = self.trace.graph.settled(next);
        while source.node.is_some() {
            let graph = &self.trace.graph;
            source = match (graph.instruction(source), graph.parts(source)) {
                _ if graph.range(source).1 <= 1 || next.origin & FROM_GUEST == 0 => {
                    self.pin(source).into()
                }
                (Some(Instruction::Select(condition, yes, no)), _) => {
                    let condition = graph.value(graph::Term::Node(condition));
                    let chosen = graph.value(if condition.bits != 0 { yes } else { no });
                    self.pin(condition);
                    chosen
                }
                (_, Some((_, _, [left, right]))) if right.node.is_none() => left,
                (_, Some((_, _, [left, right]))) if left.node.is_none() => right,
                _ => return Ok(None),
            };
            source = self.trace.graph.settled(source);
        }
        let address = word.address.into();
        self.to_state.push(Write { address, word, value: next.bits.into() });
        Ok(Some(next.bits))
    }

    /// The step that made them is not part of the trace. No cell relies on what they proved, since
    /// that step has changed none.
    fn drop_guards_from(&mut self, position: usize) {
        let instructions = &mut self.trace.graph.instructions[position..];
        for guard in instructions.iter_mut().filter(|it| matches!(it, Instruction::Guard(..))) {
            *guard = Instruction::Nothing;
        }
    }

    /// The exit for a new guard. With `is_here`, it is at the start of the step in hand.
    fn exit(&mut self, is_here: bool) -> usize {
        let is_old = self.trace.exits.last().is_some_and(|it| it.steps < self.trace.steps);
        if is_old && (is_here || !self.can_go_back) {
            self.add_exit(self.trace.counters.last().copied());
        }
        self.trace.exits.len() - 1
    }

    /// Bookkeeping is left to the exit where it can be. All other state is stored now.
    fn add_exit(&mut self, counter: Option<u64>) {
        let (graph, mut updates) = (&mut self.trace.graph, Vec::new());
        for cell in self.cells.0.iter_mut().filter(|cell| cell.is_dirty()) {
            match cell.update(graph).filter(|_| cell.is_bookkeeping) {
                Some(update) => updates.push(update),
                None => {
                    let Word { address, size } = cell.word;
                    graph.add_effect(Instruction::Store((None, address), size, cell.value.term()));
                    cell.held = Some(cell.value);
                }
            }
        }
        self.trace.exits.push(Exit { steps: self.trace.steps, updates, counter });
        self.can_go_back = true;
    }
}

impl Domain for Tracer<'_> {
    type Value = Value;

    fn bits(value: Value) -> u64 {
        value.bits
    }

    #[inline]
    fn compute(&mut self, by: Operator, width: Width, both: [Value; 2]) -> Result<Value, Stop> {
        use Operator::*;
        let ([left, right], bits) = (both, by.apply(width, both[0].bits, both[1].bits));
        let bits = bits.ok_or(TRAPS)?;
        if left.node.is_none() && right.node.is_none() {
            return Ok(Value { bits, node: None, origin: graph::origin(by, both) });
        }
        if matches!(by, Divide | Remainder | SignedDivide | SignedRemainder) {
            self.require(Unequal, width, [right, 0.into()]);
        }
        if matches!(by, SignedDivide | SignedRemainder) {
            match right.bits == width.mask() {
                true => self.require(Unequal, width, [left, (1 << (width.bits() - 1)).into()]),
                false => self.require(Unequal, width, [right, width.mask().into()]),
            }
        }
        Ok(self.trace.graph.compute(by, width, both))
    }

    fn select(&mut self, condition: Value, choices: [Value; 2]) -> Value {
        self.trace.graph.select(condition, choices)
    }

    fn decide(&mut self, value: Value) -> u64 {
        if value.node.is_none() { value.bits } else { self.pin(value) }
    }

    fn decide_between(&mut self, value: Value, low: u64, high: u64) {
        self.confine(value, low, high);
    }

    fn load(&mut self, address: Value, size: u8, site: Site) -> Result<Value, Stop> {
        self.read(address, size, site)
    }

    fn store(&mut self, address: Value, size: u8, value: Value) -> Result<(), Stop> {
        self.write(address, size, value)
    }

    fn forget(&mut self, address: Value, length: u64) {
        let dead = Span::new(Address(address.bits), length);
        if address.node.is_none() {
            self.to_state.retain(|write| !dead.covers(write.word.span()));
        }
    }
}
