//! Lets the plugin's translator run the steps of a loop that may be an interpreter.
//!
//! The loop gets a countdown. When that ends, the loop puts its values into a frame, calls the
//! translator with the program of its step, and reads them back.
//!
//! Sound because the translator does only what some whole number of rounds of the loop would do, and
//! LLVM takes the call to read and write any memory. `find` chooses the loop, `program` gathers the
//! functions of its step, and `lower` and `arithmetic` rewrite those.

mod arithmetic;
mod find;
mod lower;
mod program;

use super::LIKELY;
use super::specialise::Specialiser;
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::llvm::{Builder, Function, Opcode, Predicate, Type, Value};
use tweto_protocol::steps::TRANSLATE_SYMBOL;

/// The values that a step gets from its loop. Each has eight bytes, in this order.
#[derive(Default)]
struct Frame {
    /// The header's phis, which a step writes too.
    carried: Vec<Value>,
    /// Those from before the loop. The one constant among them is the address of the wait horizon,
    /// whose value the frame gets.
    given: Vec<Value>,
}

impl Frame {
    fn offset(&mut self, value: Value) -> u64 {
        let known = self.carried.iter().chain(&self.given).position(|&it| it == value);
        let index = known.unwrap_or_else(|| {
            self.given.push(value);
            self.carried.len() + self.given.len() - 1
        });
        8 * index as u64
    }

    /// The integer as which a frame holds `value`, if it can.
    fn carrier(value: Value) -> Option<Type> {
        let bits = value.ty().scalar_bits()?;
        Some(Type::int(bits.next_power_of_two().max(8)))
    }
}

pub(crate) fn run(specialiser: &mut Specialiser, functions: &[Function]) {
    for header in find::headers(specialiser, functions) {
        let function = header.function();
        function.isolate_invokes();
        let flow = Flow::of(function);
        let Some(body) = Loop::all(&flow).into_iter().find(|it| it.header == header) else {
            continue;
        };
        let carried: Vec<_> = header.instructions().filter(|it| it.is(Opcode::LLVMPHI)).collect();
        if carried.iter().all(|&it| Frame::carrier(it).is_some()) && !header.is_landing_pad() {
            let mut frame = Frame { carried, given: Vec::new() };
            let (program, addresses) = program::gather(specialiser, &body, &mut frame);
            let module = function.module();
            let program = program.encode();
            let length = Type::int(64).constant(program.len() as u64);
            let [program, addresses] = [Value::bytes(&program), Value::words(&addresses)]
                .map(|contents| module.add_constant("step", contents));
            add_call(&body, &frame, [program, length, addresses]);
            specialiser.shop.run(function, "sroa");
        }
    }
}

/// The call goes into a new loop around `body`, so that LLVM can still keep memory in registers there.
fn add_call(body: &Loop, frame: &Frame, step: [Value; 3]) {
    let (header, function, word) = (body.header, body.header.function(), Type::int(64));
    let (module, pointer) = (function.module(), Type::pointer());
    let ty = word.function(&[pointer, word, pointer, pointer, word]);
    let translate = module.function(TRANSLATE_SYMBOL);
    let translate = translate.unwrap_or_else(|| module.add_function(TRANSLATE_SYMBOL, ty));
    ["nounwind", "nonlazybind"].into_iter().for_each(|name| translate.add(name));
    // The translator reaches these at the header, whatever their lifetimes are within a round.
    for marker in function.calls().into_iter().filter(|it| it.calls_intrinsic("llvm.lifetime")) {
        if frame.given.iter().any(|given| given.base() == marker.operand(1).base()) {
            marker.erase();
        }
    }

    let countdown = module.add_variable("countdown", 8);
    let [outer, call, latch] = [(); 3].map(|()| function.add_block());
    let memory = Builder::local(function, 8 * (frame.carried.len() + frame.given.len()) as u64, 8);
    let calling = Builder::at_end(call);
    let place = |index: usize| calling.offset(memory, 8 * index as i64);
    let put = |index: usize, value: Value| {
        let carrier = Frame::carrier(value).expect("only such values are in a frame");
        calling.store(calling.convert(value, carrier), place(index));
        carrier
    };
    let mut homes = Vec::new();
    for (index, &phi) in frame.carried.iter().enumerate() {
        let home = Builder::local(function, 8, 8);
        phi.replace_uses(Builder::before(header.start()).load(phi.ty(), home));
        homes.push((home, phi.ty(), put(index, calling.load(phi.ty(), home))));
    }
    for (&phi, &(home, ..)) in frame.carried.iter().zip(&homes) {
        for (value, from) in phi.incoming() {
            Builder::before(from.terminator()).store(value, home);
        }
        phi.erase();
    }
    for (index, &value) in (homes.len()..).zip(&frame.given) {
        put(index, if value.is_constant() { calling.load(word, value) } else { value });
    }
    let receiver = function.parameters().first().copied().filter(|it| it.ty().is_pointer());
    let owner = receiver.filter(|it| it.is_used()).map(|it| calling.convert(it, word));
    let arguments = [&step[..], &[memory, owner.unwrap_or(word.zero())]].concat();
    calling.store(calling.call(translate, &arguments), countdown);
    for (index, (home, ty, carrier)) in homes.into_iter().enumerate() {
        calling.store(calling.convert(calling.load(carrier, place(index)), ty), home);
    }
    calling.jump(header);

    for source in header.predecessors().into_iter().filter(|&source| source != call) {
        let target = if body.contains(source) { latch } else { outer };
        source.redirect(|next| (next == header).then_some(target));
    }
    for (block, step, when_due) in [(outer, 0, call), (latch, 1, outer)] {
        let builder = Builder::at_end(block);
        let left = builder.load(word, countdown);
        let left = builder.binary(Opcode::LLVMSub, left, word.constant(step));
        if step != 0 {
            builder.store(left, countdown);
        }
        let is_due = builder.compare(Predicate::LLVMIntSLE, left, word.zero());
        builder.branch(is_due, when_due, header).set_weights(1, 100 * LIKELY);
    }
}
