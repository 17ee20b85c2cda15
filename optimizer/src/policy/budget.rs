//! Every limit on the optimiser's work. Sizes are in LLVM instructions.
//!
//! Past a limit, the code in question is called natively or left as it is, so no limit affects
//! results.

// The observed run

/// Code is hot if it did at least one part in so many of the work.
pub const HOT_PART: f64 = 50_000.0;
/// The instructions that inlining may add for a call which is made once for each block that runs.
pub const INLINING_WORTH: f64 = 1_000_000.0;
/// A call that does this much work each time repays a test of its receiver.
pub const LONG_CALL: f64 = 2000.0;
/// No hot callee makes its caller larger than this, apart from the caller's cold blocks.
pub const HOT_CALLER: usize = 25_000;

// Clones and compile time

/// Instructions copied and simplified, in all.
pub const WORK: usize = 250_000;
/// Instructions handed to the code generator, in all.
pub const CODE: usize = 50_000;
/// Both are this many times larger where they are spent on code that is known to be hot.
pub const WHERE_HOT: usize = 3;
pub const CLONES_PER_FUNCTION: usize = 96;
pub const CALL_DEPTH: usize = 48;
/// How often one function may appear in a chain of specialised calls, as a router does when it
/// forwards to another of its class.
pub const NESTING: usize = 5;
/// Rounds of folding, dispatching and inlining on one function.
pub const ROUNDS: usize = 12;
/// More instances of a process than this share one copy of its code, unless they are hot threads.
pub const SEPARATE_INSTANCES: usize = 8;
/// Instructions in the separate copies of such instances, in all.
pub const SEPARATE_CODE: usize = 10_000;
/// How many calls deep to look for something worth specialising.
pub const LOOKAHEAD: usize = 12;

// Sets of values

pub const SET: usize = 4096;
/// Instructions followed back from one value.
pub const SLICE: usize = 400;
/// The values of a loop's counter that are listed.
pub const COUNTED: usize = 64;
/// Elements guessed for an array of unknown length, and steps taken through a linked structure.
pub const GUESSED_ELEMENTS: usize = 64;
/// Branches at one call site, by object and by function.
pub const OBJECT_TARGETS: usize = 32;
pub const OBJECTS_OF_A_CLASS: usize = 12;
pub const SHARED_OBJECTS_OF_A_CLASS: usize = 4;
pub const FUNCTION_TARGETS: usize = 16;

// Inlining

/// Inlined on sight.
pub const TINY_CALLEE: usize = 24;
/// Inlined even though specialising it gained nothing.
pub const PLAIN_CALLEE: usize = 160;
pub const SPECIALISED_CALLEE: usize = 2800;
/// The tests before an early return, which are inlined when the rest stays native.
pub const PEELED: usize = 40;
/// A callee larger than this is inlined only so often, unless it is handed something to dissolve.
pub const REPEATED_CALLEE: usize = 300;
pub const REPEATS: usize = 4;
/// What copies of one modest callee may add to one caller.
pub const REPETITION: usize = 600;
pub const CALLER: usize = 6000;
/// A caller that passes one of its locals, which inlining may dissolve.
pub const OWNING_CALLER: usize = 10_000;
/// A caller that passes on what it was given. It must leave room for wrappers and stay inlinable.
pub const FORWARDING_CALLER: usize = 2000;
pub const WRAPPER: usize = 100;
/// A method is inlined into the scheduler's loop if it is this short, and at least one method in so
/// many shares its code.
pub const INLINED_METHOD: usize = 400;
pub const INLINED_METHOD_SHARE: usize = 8;
/// One of the scheduler's loops is inlined into its cycle if it is this short.
pub const INLINED_LOOP: usize = 100;
/// A design with this many methods gets wake lists.
pub const METHODS_FOR_WAKE_LISTS: usize = 8;
/// What follows a wait in its loop's iteration, which is copied to move the wait out of the loop.
pub const NESTED_TAIL: usize = 1500;
/// A loop this small has room for one inlined wait and a test, and little else.
pub const RETRY_LOOP: usize = 120;

// Stack, in bytes

/// A callee with more locals than this keeps its own frame.
pub const CALLEE_FRAME: u64 = 1024;
pub const CALLER_FRAME: u64 = 32 * 1024;

// Dissolving

/// In bytes.
pub const DISSOLVED_OBJECT: u64 = 512;
/// Instructions duplicated for one object.
pub const DUPLICATED: usize = 1500;

// Translating

/// An interpreter's loop does at least this part of the observed work.
pub const INTERPRETER_SHARE: f64 = 0.03;
/// It takes so many branches in a round that have so many ways, up to so many calls deep.
pub const DISPATCHES_IN_A_ROUND: f64 = 0.3;
pub const DISPATCH_WAYS: usize = 6;
pub const DISPATCH_DEPTH: usize = 3;
/// An indirect call is such a branch if it was seen to reach so many functions.
pub const HANDLERS: usize = 4;
/// Instructions in the functions that a step can call.
pub const STEP: usize = 40_000;

// Watching

/// Instructions copied into watched code, in all.
pub const WATCHED_CODE: usize = 30_000;
/// Instructions that unrolling and splitting may add to one function.
pub const WATCHED_GROWTH: usize = 12_000;
pub const WATCH_ROUNDS: usize = 60;
/// A smaller loop is a search, or too light to repay a check.
pub const WORK_LOOP: usize = 24;
/// Instructions that a loop must be observed to run between two checks.
pub const WORK_FOR_A_CHECK: f64 = 1500.0;
/// In iterations.
pub const SHORT_LOOP: u64 = 1 << 16;
/// Words that one load may read.
pub const WATCHED_CHOICES: usize = 64;
/// Instructions between a load and the decision that makes it worth folding.
pub const STEERING_DISTANCE: usize = 4;
pub const SEARCH_LOOP: usize = 80;
pub const SEARCH_STATES: usize = 65;
/// Instructions interpreted for one state.
pub const SEARCH_STEPS: usize = 1000;
/// Instructions copied for one outcome of a choice.
pub const SPLIT: usize = 200;
/// Entries of a table of pointers, such as a hash table's buckets, that get a branch each.
pub const SPLIT_TABLE: u64 = 32;
