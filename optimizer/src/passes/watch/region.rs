//! Chooses the blocks to watch, copies them, and joins the copy to the general code.

use super::markers::Markers;
use crate::analysis::effects::{self, Effect};
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::import::marks;
use crate::llvm::{Block, Builder, Function, Opcode, Predicate, Type, Value};
use crate::passes::{LIKELY, Workshop};
use crate::policy::budget;
use std::collections::{HashMap, HashSet};
use std::mem::offset_of;
use tweto_protocol::manifest::Gate;

/// Watched code calls a declaration with this prefix until the callee's variant has been made. One
/// that was missed would fail to load, where a call to the general code would go unnoticed.
const PENDING: &str = "pending.";

/// The function whose watched variant `call` is waiting for.
pub(super) fn awaited(call: Value) -> Option<Function> {
    let callee = call.called_function()?;
    callee.module().function(callee.name().strip_prefix(PENDING)?)
}

fn await_variant(call: Value) {
    let general = call.called_function().expect("a quiet call is direct");
    let (module, name) = (general.module(), format!("{PENDING}{}", general.name()));
    let pending =
        module.function(&name).unwrap_or_else(|| module.add_function(&name, general.ty()));
    pending.copy_signature_from(general);
    call.set_callee(pending);
}

/// The default coverage watches nothing.
#[derive(Default)]
pub(super) struct Coverage {
    /// The part of each block that comes before its first unknown effect is watched.
    blocks: Vec<Block>,
    entrances: Vec<Entrance>,
    /// The headers of the loops that count as work.
    counted: Vec<Block>,
    quiet: HashSet<Function>,
}

/// A way through the gate into a watched loop.
struct Entrance {
    header: Block,
    /// The header's predecessors that are to try the gate.
    sources: Vec<Block>,
    /// For [`Gate::pass_size`], if a run was observed.
    pass_size: Option<u64>,
}

/// What the observed run says of a function's blocks.
pub(super) struct Measured {
    frequencies: HashMap<Block, f64>,
    /// Those with a call that stays native because it did next to no work.
    idle: HashSet<Block>,
}

impl Measured {
    pub fn of(shop: &mut Workshop, function: Function) -> Option<Measured> {
        shop.importer.observed.as_ref()?;
        let is_idle = |&call: &Value| {
            let known = shop.importer.native_target(call).zip(marks::count(call));
            let work = known.and_then(|(target, count)| shop.importer.work_of_calls(target, count));
            shop.importer.is_idle(work)
        };
        let idle = function.calls().into_iter().filter(is_idle).map(Value::block).collect();
        Some(Measured { frequencies: shop.machine.frequencies(function), idle })
    }

    fn runs(&self, blocks: impl Iterator<Item = Block>) -> f64 {
        blocks.map(|block| self.frequencies[&block]).sum()
    }

    fn instructions_run(&self, within: &Loop) -> f64 {
        within.blocks.iter().map(|block| self.frequencies[block] * block.size() as f64).sum()
    }
}

struct Survey<'s> {
    flow: Flow,
    warm: HashSet<Block>,
    quiet: &'s HashSet<Function>,
    noisy: HashSet<Block>,
}

impl<'s> Survey<'s> {
    fn of(function: Function, quiet: &'s HashSet<Function>) -> Self {
        let flow = Flow::of(function);
        let is_noisy = |b: &Block| {
            b.instructions().any(|i| effects::on_watched_words(i, quiet) == Effect::Unknown)
        };
        let noisy = flow.order.iter().copied().filter(is_noisy).collect();
        Survey { warm: flow.warm_blocks(), flow, quiet, noisy }
    }

    /// The warm blocks that watched code reaches from `start`, without leaving `within`.
    fn reach(&self, start: Block, within: impl Fn(Block) -> bool) -> HashSet<Block> {
        let (mut reached, mut pending) = (HashSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            let is_open = self.warm.contains(&block) && within(block);
            if is_open && reached.insert(block) && !self.noisy.contains(&block) {
                pending.extend(block.successors());
            }
        }
        reached
    }

    /// Whether the loop is more than a search, and can go round without leaving watched code.
    fn does_quiet_work(&self, candidate: &Loop) -> bool {
        let calls_clone = |block: &Block| {
            block
                .instructions()
                .any(|i| effects::on_watched_words(i, self.quiet) == Effect::QuietCall)
        };
        let reached = self.reach(candidate.header, |block| candidate.contains(block));
        let mut latches = self.flow.predecessors(candidate.header);
        latches.any(|latch| reached.contains(&latch) && !self.noisy.contains(&latch))
            && (candidate.size() >= budget::WORK_LOOP || candidate.blocks.iter().any(calls_clone))
    }

    /// Whether the loop goes round often enough between two checks. Tweto's own calls, such as a
    /// wait's, have no counts, and are left for the gate to judge as it runs.
    fn repays_checks(&self, candidate: &Loop, measured: &Measured) -> bool {
        let leaves = |i: Value| {
            i.is_call()
                && marks::count(i).is_some()
                && effects::on_watched_words(i, self.quiet) == Effect::Unknown
        };
        let entries = self.flow.predecessors(candidate.header).filter(|&b| !candidate.contains(b));
        let exits = candidate.blocks.iter().copied().filter(|b| b.instructions().any(leaves));
        let checks = measured.runs(entries.chain(exits));
        measured.instructions_run(candidate) >= checks * budget::WORK_FOR_A_CHECK
    }

    fn is_interrupted(&self, candidate: &Loop) -> bool {
        self.interruptions(candidate).next().is_some()
    }

    fn interruptions(&self, candidate: &Loop) -> impl Iterator<Item = Block> {
        let interrupts = |block: &Block| self.noisy.contains(block) && self.warm.contains(block);
        candidate.blocks.iter().copied().filter(interrupts)
    }

    fn coverage(&self, reached: &HashSet<Block>) -> Coverage {
        let blocks = self.flow.order.iter().copied().filter(|b| reached.contains(b)).collect();
        Coverage { blocks, quiet: self.quiet.clone(), ..Coverage::default() }
    }
}

impl Coverage {
    /// Watches a function from its entry, for callers that are in watched code already. A function
    /// with a loop that leaves watched code again and again needs gates of its own instead.
    pub fn for_whole(function: Function, quiet: &HashSet<Function>) -> Option<Coverage> {
        let survey = Survey::of(function, quiet);
        let reached = survey.reach(function.entry(), |_| true);
        let returns = |b: &Block| b.terminator().is(Opcode::LLVMRet) && !survey.noisy.contains(b);
        let needs_gates = |l: &Loop| survey.is_interrupted(l) && survey.does_quiet_work(l);
        (reached.iter().any(returns) && !Loop::all(&survey.flow).iter().any(needs_gates))
            .then(|| survey.coverage(&reached))
    }

    /// Watches the loops that do quiet work, or else `all` of them.
    pub fn for_loops(
        function: Function,
        quiet: &HashSet<Function>,
        all: bool,
        measured: Option<&Measured>,
    ) -> Option<Coverage> {
        let survey = Survey::of(function, quiet);
        let mut loops = Loop::all(&survey.flow);
        loops.retain(|candidate| {
            let repays = || measured.is_none_or(|it| survey.repays_checks(candidate, it));
            survey.does_quiet_work(candidate) && repays()
                || all && survey.warm.contains(&candidate.header)
        });
        let (mut reached, mut entrances) = (HashSet::new(), Vec::new());
        for inner in &loops {
            let is_interrupted = survey.is_interrupted(inner);
            if is_interrupted || !reached.contains(&inner.header) {
                let outermost = loops.iter().find(|outer| outer.contains(inner.header))?;
                reached.extend(survey.reach(inner.header, |block| outermost.contains(block)));
                // Entering a short loop only at its start keeps the range of its counter known.
                // After an idle call, the rest of that one loop can do without watched code.
                let is_idle = |block| measured.is_some_and(|it| it.idle.contains(&block));
                let from_latches = !survey.interruptions(inner).all(is_idle) || !is_short(inner);
                let sources = survey.flow.predecessors(inner.header);
                let sources: Vec<_> =
                    sources.filter(|&from| from_latches || !inner.contains(from)).collect();
                let pass_size = measured.map(|it| {
                    (it.instructions_run(inner) / it.runs(sources.iter().copied())) as u64
                });
                entrances.push(Entrance { header: inner.header, sources, pass_size });
            }
        }
        let counted = loops.iter().map(|counted| counted.header).collect();
        (!entrances.is_empty()).then(|| Coverage {
            entrances,
            counted,
            ..survey.coverage(&reached)
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        let is_watched = |i: &Value| effects::on_watched_words(*i, &self.quiet) != Effect::Unknown;
        self.blocks.iter().flat_map(move |block| block.instructions().take_while(is_watched))
    }

    pub fn size(&self) -> usize {
        self.instructions().count()
    }

    /// With the number of a `watch`, the copy is entered through gates; without, at the entry.
    pub fn build(&self, function: Function, markers: &Markers, watch: Option<usize>) {
        let entry = function.entry();
        let gated: Vec<Vec<Value>> = (self.entrances.iter())
            .map(|entrance| entrance.sources.iter().map(|block| block.terminator()).collect())
            .collect();
        let body = function.detach_locals();
        function.isolate_invokes();
        let starts = self.blocks.iter().map(|&block| if block == entry { body } else { block });
        let pieces = self.cut(starts);
        Block::demote(&pieces.blocks);
        let copies = Block::copy(&pieces.blocks);

        for instruction in pieces.blocks.iter().flat_map(|block| copies[block].instructions()) {
            if effects::on_watched_words(instruction, &self.quiet) == Effect::QuietCall {
                await_variant(instruction);
            }
        }

        let is_copy: HashSet<_> = copies.values().copied().collect();
        let leave_for = |general: Block| {
            let exit = function.add_block();
            Builder::at_end(exit).call(markers.leave, &[]);
            Builder::at_end(exit).jump(general);
            exit
        };
        let general_returns = function.blocks().filter(|block| !is_copy.contains(block));
        let general_returns: Vec<_> = general_returns.map(Block::terminator).collect();
        let watched_returns: Vec<_> =
            pieces.blocks.iter().map(|b| copies[b].terminator()).collect();
        for (ends, has_left) in [(general_returns, 1), (watched_returns, 0)] {
            for end in ends.into_iter().filter(|end| watch.is_none() && end.is(Opcode::LLVMRet)) {
                Builder::before(end).store(Type::int(8).constant(has_left), markers.has_left);
            }
        }
        for block in &pieces.blocks {
            let stays = |next: Block| is_copy.contains(&next) || next.is_landing_pad();
            copies[block].redirect(|next| (!stays(next)).then(|| leave_for(next)));
        }
        for block in &pieces.after_calls {
            let (end, onward) = (copies[block].terminator(), copies[block].successors()[0]);
            let builder = Builder::before(end);
            let flag = builder.load(Type::int(8), markers.has_left);
            let has_stayed = builder.equal(flag, Type::int(8).zero());
            builder
                .branch(has_stayed, onward, leave_for(block.successors()[0]))
                .set_weights(LIKELY, 1);
            end.erase();
        }
        for &block in &pieces.stores {
            test_store(copies[&block], leave_for(block), markers);
        }
        match watch {
            Some(number) => self.open_gates(&gated, &copies, markers, number),
            None => {
                Builder::before(entry.terminator()).call(markers.enter, &[]);
                entry.redirect(|next| {
                    Some(copies.get(&next).copied().unwrap_or_else(|| leave_for(next)))
                });
            }
        }
        function.remove_unreachable_blocks();
    }

    /// Splits the blocks so that each way out of watched code is an edge.
    fn cut(&self, starts: impl Iterator<Item = Block>) -> Pieces {
        let mut pieces = Pieces::default();
        for mut block in starts {
            pieces.blocks.push(block);
            for instruction in block.instructions().collect::<Vec<_>>() {
                let effect = effects::on_watched_words(instruction, &self.quiet);
                if effect == Effect::Unknown {
                    instruction.split_before();
                    break;
                } else if effect == Effect::Store {
                    block = instruction.split_before();
                    pieces.blocks.push(block);
                    pieces.stores.push(block);
                } else if instruction.is(Opcode::LLVMInvoke) {
                    block = block.successors()[0];
                    pieces.blocks.push(block);
                }
                if effect == Effect::QuietCall {
                    pieces.after_calls.push(block);
                    if let Some(next) = instruction.next() {
                        block = next.split_before();
                        pieces.blocks.push(block);
                    }
                }
            }
        }
        pieces
    }

    /// `gated` has the terminators of each entrance's sources, since their blocks have been split.
    fn open_gates(
        &self,
        gated: &[Vec<Value>],
        copies: &HashMap<Block, Block>,
        markers: &Markers,
        watch: usize,
    ) {
        let (word, function) = (Type::int(64), self.entrances[0].header.function());
        let gate = function.module().add_variable("gate", size_of::<Gate>() as u64);
        let add = |builder: &Builder, field: usize, step: u64| {
            let place = gate.constant_offset(field as i64);
            let old = builder.load(word, place);
            builder.store(builder.binary(Opcode::LLVMAdd, old, word.constant(step)), place);
            old
        };
        for header in self.counted.iter().filter_map(|header| copies.get(header)) {
            add(&Builder::before(header.start()), offset_of!(Gate, work), 1);
        }
        for (Entrance { header, pass_size, .. }, sources) in self.entrances.iter().zip(gated) {
            let [count, check, enter] = [(); 3].map(|()| function.add_block());
            let builder = Builder::at_end(count);
            let skip = add(&builder, offset_of!(Gate, skip), u64::MAX);
            builder.branch(builder.equal(skip, word.zero()), check, *header);
            let builder = Builder::at_end(check);
            if let Some(size) = *pass_size {
                let place = gate.constant_offset(offset_of!(Gate, pass_size) as i64);
                builder.store(word.constant(size), place);
            }
            let holds = builder.call(markers.check, &[word.constant(watch as u64), gate]);
            let holds = builder.compare(Predicate::LLVMIntNE, holds, Type::int(8).zero());
            builder.branch(holds, enter, *header);
            Builder::at_end(enter).call(markers.enter, &[]);
            Builder::at_end(enter).jump(copies[header]);
            for &end in sources {
                let is_invoke = end.is(Opcode::LLVMInvoke);
                let from = if is_invoke { end.block().successors()[0] } else { end.block() };
                from.redirect(|next| (next == *header).then_some(count));
            }
        }
    }
}

#[derive(Default)]
struct Pieces {
    blocks: Vec<Block>,
    /// Blocks that start with a store.
    stores: Vec<Block>,
    /// Blocks at whose end a quiet call has just returned.
    after_calls: Vec<Block>,
}

/// Makes `block` go to `exit` if the store that it starts with would touch a watched word.
fn test_store(block: Block, exit: Block, markers: &Markers) {
    let module = block.function().module();
    let mut stores = block.instructions().filter_map(|i| Some((i, effects::written(i, module)?)));
    let (store, (address, size)) = stores.next().expect("the block was cut at a store");
    let rest = store.split_before();
    let (end, word) = (block.terminator(), Type::int(64));
    let builder = Builder::before(end);
    let size = size.map_or_else(|| builder.widen(store.operand(2)), |size| word.constant(size));
    let would_touch = builder.call(markers.would_touch, &[address, size]);
    builder.branch(would_touch, exit, rest).set_weights(1, LIKELY);
    end.erase();
}

/// Whether the loop counts from a constant to a modest one.
fn is_short(candidate: &Loop) -> bool {
    let is_modest = |value: Value| value.as_integer().is_some_and(|n| n <= budget::SHORT_LOOP);
    let is_counter = |value: Value| {
        let phi = if value.is(Opcode::LLVMAdd) { value.operand(0) } else { value };
        phi.is(Opcode::LLVMPHI) && phi.block() == candidate.header && phi.operands().any(is_modest)
    };
    let latches = candidate.blocks.iter().filter(|b| b.successors().contains(&candidate.header));
    let mut tests = latches.filter_map(|latch| latch.terminator().condition());
    tests.any(|t| t.is(Opcode::LLVMICmp) && is_counter(t.operand(0)) && is_modest(t.operand(1)))
}
