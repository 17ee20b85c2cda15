//! When LLVM may take two addresses to be distinct.
//!
//! Two slots tell LLVM that two accesses never meet, whatever is added to them. That is true of
//! *trusted* addresses, and only those get an ordinary slot:
//!
//! - Symbols, the receivers of processes, and the pointers in fields that the bridge proves
//!   constant. Each names an object that lives through the simulation and lies whole in one image,
//!   heap block or region, and C++ keeps arithmetic on a pointer within its object.
//! - An address that is used only by accesses which are shown to lie within the slot's extent.
//!   Extents are disjoint ranges of addresses, so this holds whatever lives there by then.
//!
//! Any other address is *doubtful*. A watched word can hold a pointer past the end of an array, one
//! into a block that has been freed and merged with its neighbour, one from which the guest's base
//! was subtracted, or a number that only looks like a pointer. Its object says how to find the same
//! value in another run, and nothing more. It gets a second slot, which to LLVM can point anywhere.
//!
//! This pass gives an access the ordinary slot if its offset is bounded, as it is after a model's own
//! range check. `watch/stores.rs` checks the bounds of other stores at run time. Each such use is a
//! claim in the manifest, since the object may be smaller in a later run: see `World::claim`.
//!
//! Left out on purpose: a pointer that a loop advances, and an integer that becomes a pointer.

use crate::llvm::{Function, Machine, Opcode, Ranges, Type, Value};
use crate::world::World;

/// Steps and choices followed back from one access.
const STEPS: usize = 48;

/// `store_test` is a function of an address and a size, whose calls count as accesses.
pub(crate) fn trust_accesses(
    world: &World,
    machine: &Machine,
    function: Function,
    store_test: Function,
) {
    machine.with_ranges(|ranges| {
        for access in function.instructions() {
            let Some((operands, size)) = accessed(world, access, store_test) else { continue };
            for &operand in operands {
                let mut proof = Proof { world, ranges, steps: STEPS };
                let address = access.operand(operand);
                if is_doubtful(world, address, &mut STEPS.clone())
                    && let Some([(0..), size]) = ranges.of(size, access)
                    && let Some(trusted) = proof.within(address, [0, size], access)
                {
                    access.set_operand(operand, trusted);
                }
            }
        }
    });
}

/// `address`, which is a doubtful constant with offsets, for an access that has been checked to lie
/// within the extent.
pub(crate) fn trusted(world: &World, address: Value) -> Value {
    if let Some(word) = world.word(address) {
        return world.constant(word.trusted(), Type::pointer());
    }
    let step = address.duplicate();
    step.set_operand(0, trusted(world, address.operand(0)));
    step
}

/// The operands through which `instruction` accesses memory, and how many bytes.
fn accessed(
    world: &World,
    instruction: Value,
    store_test: Function,
) -> Option<(&'static [usize], Value)> {
    let size_of = |value: Value| Type::int(64).constant(world.module.stored_size(value.ty()));
    Some(match instruction.opcode()? {
        Opcode::LLVMLoad => (&[0], size_of(instruction)),
        Opcode::LLVMStore => (&[1], size_of(instruction.operand(0))),
        _ if instruction.calls_intrinsic("llvm.memset") => (&[0], instruction.operand(2)),
        _ if instruction.is_memory_intrinsic() => (&[0, 1], instruction.operand(2)),
        _ if instruction.called_function()? == store_test => (&[0], instruction.operand(1)),
        _ => return None,
    })
}

/// The operands of an instruction that the pointer which it gives is derived from.
fn sources(pointer: Value) -> std::ops::Range<usize> {
    match pointer.opcode().filter(|_| pointer.is_instruction()) {
        Some(Opcode::LLVMGetElementPtr) => 0..1,
        Some(Opcode::LLVMSelect) => 1..3,
        Some(Opcode::LLVMPHI) => 0..pointer.operands().count(),
        _ => 0..0,
    }
}

fn is_doubtful(world: &World, pointer: Value, steps: &mut usize) -> bool {
    *steps = steps.saturating_sub(1);
    world.word(pointer).is_some_and(|word| word.is_doubtful)
        || *steps > 0 && sources(pointer).any(|i| is_doubtful(world, pointer.operand(i), steps))
}

struct Proof<'p> {
    world: &'p World<'p>,
    ranges: &'p Ranges,
    steps: usize,
}

impl Proof<'_> {
    /// A trusted equal of `pointer`, if the bytes from `low` up to `high` past it are in its object
    /// whenever `place` runs. What it builds in vain is dead code.
    fn within(&mut self, pointer: Value, [low, high]: [i64; 2], place: Value) -> Option<Value> {
        let world = self.world;
        if let Some(word) = world.word(pointer) {
            let size = u64::try_from(high.checked_sub(low)?).ok()?;
            let is_inside = !word.is_doubtful || world.claim(word.offset(low), size);
            return is_inside.then(|| world.constant(word.trusted(), Type::pointer()));
        }
        if sources(pointer).is_empty() {
            return Some(pointer);
        }
        self.steps = self.steps.checked_sub(1)?;
        let mut equals = Vec::new();
        for index in sources(pointer) {
            let (reach, place) = match pointer.opcode()? {
                Opcode::LLVMGetElementPtr => (self.after_step(pointer, [low, high], place)?, place),
                Opcode::LLVMPHI => ([low, high], pointer.incoming()[index].1.terminator()),
                _ => ([low, high], place),
            };
            // A phi may name one block twice, and must then have one value for it.
            let earlier = sources(pointer).zip(&equals).find(|&(other, _)| {
                pointer.is(Opcode::LLVMPHI)
                    && pointer.incoming()[other].1 == pointer.incoming()[index].1
            });
            let equal = earlier.map(|(_, &equal)| equal);
            equals.push(equal.or_else(|| self.within(pointer.operand(index), reach, place))?);
        }
        let copy = pointer.duplicate();
        sources(pointer).zip(equals).for_each(|(index, equal)| copy.set_operand(index, equal));
        Some(copy)
    }

    /// `reach` as seen from the base of `step`.
    fn after_step(&self, step: Value, reach: [i64; 2], place: Value) -> Option<[i64; 2]> {
        let (offset, indices) = step.split_address(self.world.module)?;
        let [mut low, mut high] = [reach[0].checked_add(offset)?, reach[1].checked_add(offset)?];
        for index in indices {
            let [least, most] = self.ranges.of(index.value, place)?;
            low = low.checked_add(least.checked_mul(index.stride)?)?;
            high = high.checked_add(most.checked_mul(index.stride)?)?;
        }
        Some([low, high])
    }
}
