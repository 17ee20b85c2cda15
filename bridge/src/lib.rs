//! Enumerates an elaborated SystemC design and swaps process entries.
//!
//! Only this crate, with the C++ in `runtime/`, knows SystemC's layout.

mod constants;
mod debug_kernel;
mod ffi;
pub mod library;
pub mod origin;
mod switch;
mod topology;

use constants::Constants;
use ffi::Category;
use std::ffi::{CStr, c_char};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use topology::Member;
use tweto_protocol::report::Census;
use tweto_protocol::snapshot::{
    Design, Fanout, Helper, Image, Memory, Phase, Process, ProcessKind, Role, Scheduler, Unit,
};
use tweto_protocol::{Address, Span};

pub use ffi::Kernel;
pub use switch::{Attendant, Replacements, Switch};
pub use topology::Topology;

/// About the size of a signal. The update phase writes a channel's state, and no process does.
const CHANNEL_STATE: u64 = 224;

/// The kernel makes this many processes after elaboration, as the heads of its queues.
pub const KERNEL_PROCESSES: u64 = 2;

/// A design on a kernel whose layout is known.
pub struct Elaboration<'k> {
    kernel: &'k Kernel,
    /// The kernel's object for each of `design.processes`.
    handles: Vec<u64>,
    members: Vec<Member>,
    pub design: Design,
    pub census: Census,
    /// Why the scheduler must stay the kernel's own, if it must.
    pub stock_scheduler: Option<String>,
}

/// Where the kernel counts how far the simulation has come. Each count has 64 bits.
#[derive(Clone, Copy)]
pub struct Counters {
    pub ticks: Address,
    pub deltas: Address,
    pub planned_runs: Address,
    pub contexts: Address,
    pub later_contexts_with_code: Address,
    /// Of all processes ever made. Only this one has 32 bits.
    pub processes: Address,
    pub tick_seconds: f64,
}

impl<'k> Elaboration<'k> {
    /// Fails, with the reason, on a kernel that Tweto must leave alone.
    pub fn enumerate(
        kernel: &'k Kernel,
        images: &[Image],
        units: &[Unit],
        memory: &dyn Memory,
    ) -> Result<Self, String> {
        if let Some(reason) = text(kernel.mismatch()) {
            return Err(reason);
        }
        if debug_kernel::limits_delta_cycles(Address(kernel.some_text()), images, units, memory) {
            let reason = c"this kernel was built with DEBUG_SYSTEMC, which limits delta cycles";
            // SAFETY: the plugin is never unloaded.
            unsafe { kernel.keep_stock_scheduler(reason.as_ptr()) };
        }
        let mut constants = Constants::new(kernel, memory);
        let mut changing = spans(|index| kernel.changing(index));
        let mut channels = Vec::new();
        let mut census = Census::default();
        let (mut handles, mut processes) = (Vec::new(), Vec::new());
        let mut members = hierarchy(kernel);
        for member in &mut members {
            let (handle, object) = (member.handle, kernel.describe(member.handle));
            let before = (constants.spans.len(), constants.tables.len());
            let kind = match object.category {
                Category::Method => Some(ProcessKind::Method),
                Category::Thread => Some(ProcessKind::Thread),
                Category::CThread => Some(ProcessKind::CThread),
                _ => None,
            };
            if let Some(kind) = kind {
                handles.push(handle);
                processes.push(process(kernel, memory, handle, kind));
                let call = kernel.bound_call(handle);
                constants
                    .spans
                    .extend((call.size > 0).then(|| Span::new(Address(call.start), call.size)));
            }
            match object.category {
                Category::EventQueue => constants.add_if_member(Address(object.whole)),
                Category::Vector => constants.note_vector(Address(object.whole)),
                _ => {}
            }
            let count = match object.category {
                Category::Module => Some(&mut census.modules),
                Category::Port => Some(&mut census.ports),
                Category::Export => Some(&mut census.exports),
                Category::Channel => Some(&mut census.channels),
                _ => None,
            };
            if matches!(object.category, Category::Channel) {
                changing.push(Span::new(Address(object.whole), CHANNEL_STATE));
                channels.push(Address(handle));
            }
            if matches!(object.category, Category::Module) {
                constants.note_module(Address(object.whole));
            }
            let is_lasting = count.is_some();
            if let Some(count) = count {
                *count += 1;
                constants.add_object(Address(object.whole));
            }
            member.constants = before.0..constants.spans.len();
            member.tables = before.1..constants.tables.len();
            if is_lasting {
                constants.add_vector_that_starts_with(Address(object.whole));
            }
        }
        census.bindings = constants.bindings;
        constants.spans.extend(spans(|index| kernel.constant(index)));
        let stock_scheduler = text(kernel.scheduler_mismatch());
        let scheduler = stock_scheduler.is_none().then(|| Scheduler {
            wait_horizon: [0, 1].map(|index| Address(kernel.wait_horizon(index))),
            run_methods: Address(kernel.phase(Phase::Methods as usize)),
            update_channels: Address(kernel.phase(Phase::Updates as usize)),
            cycle: Address(kernel.phase(Phase::Cycle as usize)),
            entrances: [0, 1, 2].map(|index| Address(kernel.entrance(index))),
            channels,
            fanout: fanout(kernel),
        });
        let design = Design {
            processes,
            constants: constants.spans,
            tables: constants.tables,
            changing,
            helpers: helpers(kernel),
            extension_count: kernel.extension_count(),
            adopt_payload: Address(kernel.adopt_payload()),
            scheduler,
        };
        Ok(Elaboration { kernel, handles, members, design, census, stock_scheduler })
    }

    pub fn topology(&self, memory: &dyn Memory) -> Topology {
        topology::survey(self.kernel, memory, &self.design, &self.members)
    }

    /// The program's own `_Unwind_Resume`, which may be linked statically or loaded privately.
    pub fn unwinder(&self) -> Address {
        Address(self.kernel.unwinder())
    }

    pub fn counters(&self) -> Counters {
        let [ticks, deltas, planned_runs, contexts, processes, later_contexts_with_code] =
            std::array::from_fn(|index| Address(self.kernel.counter(index)));
        let tick_seconds = self.kernel.tick_seconds();
        Counters {
            ticks,
            deltas,
            planned_runs,
            contexts,
            later_contexts_with_code,
            processes,
            tick_seconds,
        }
    }

    /// What the kernel is about to map for the threads.
    pub fn stack_bytes(&self) -> usize {
        let threads = self.handles.iter().zip(&self.design.processes);
        let threads = threads.filter(|(_, process)| process.kind != ProcessKind::Method);
        threads.map(|(&handle, _)| self.kernel.stack_size(handle)).sum()
    }

    /// A copy of `file` with a number that the program's own files will not need.
    pub fn high_copy(&self, file: BorrowedFd) -> Option<OwnedFd> {
        let copy = self.kernel.high_copy(file.as_raw_fd());
        // SAFETY: the descriptor is new and has no other owner.
        (copy >= 0).then(|| unsafe { OwnedFd::from_raw_fd(copy) })
    }

    /// The kernel's object for each process of the design.
    pub fn handles(&self) -> &[u64] {
        &self.handles
    }

    /// The byte that makes the simulation call [`Attendant::serve`] soon.
    pub fn attention(&self) -> Address {
        Address(self.kernel.attention())
    }

    /// What the transfer points of native code are to call.
    pub fn transfer_hook(&self) -> Address {
        Address(self.kernel.transfer_hook())
    }

    /// Whether [`Replacements::page_listener`] hears from all of the program.
    pub fn sees_all_protection(&self) -> bool {
        self.kernel.sees_all_protection()
    }
}

fn fanout(kernel: &Kernel) -> Fanout {
    let function = |index| Address(kernel.fanout_function(index));
    Fanout {
        run_agenda: Address(kernel.phase(Phase::Agenda as usize)),
        before_other_code: function(0),
        before_output: function(1),
        careful: (2..).map(function).take_while(|address| !address.is_null()).collect(),
    }
}

fn spans(list: impl Fn(usize) -> ffi::Extent) -> Vec<Span> {
    let extents = (0..).map(list).take_while(|extent| extent.start != 0);
    extents.map(|extent| Span::new(Address(extent.start), extent.size)).collect()
}

/// Every `sc_object`, parents first.
fn hierarchy(kernel: &Kernel) -> Vec<Member> {
    let children = |handle, parent| {
        let handles = (0..).map(move |i| kernel.child(handle, i)).take_while(|&child| child != 0);
        handles.map(move |handle| Member { handle, parent, constants: 0..0, tables: 0..0 })
    };
    let mut members: Vec<_> = children(0, None).collect();
    let mut next = 0;
    while let Some(parent) = members.get(next) {
        members.extend(children(parent.handle, Some(next)));
        next += 1;
    }
    members
}

fn process(kernel: &Kernel, memory: &dyn Memory, handle: u64, kind: ProcessKind) -> Process {
    let member = kernel.entry(handle);
    let receiver = Address(member.host).offset(member.adjustment);
    let entry = if member.function % 2 == 1 {
        memory.pointer(receiver).and_then(|vtable| memory.pointer(vtable + (member.function - 1)))
    } else {
        Some(Address(member.function))
    };
    let name = text(kernel.describe(handle).name).unwrap_or_default();
    Process { name, kind, entry: entry.unwrap_or(Address::NULL), receiver }
}

fn helpers(kernel: &Kernel) -> Vec<Helper> {
    let helpers = (0..).map(|i| kernel.helper(i)).take_while(|helper| helper.real != 0);
    let convert = |helper: ffi::Helper| Helper {
        real: Address(helper.real),
        body: Address(helper.body),
        role: match helper.role {
            ffi::Role::Equivalent => Role::Equivalent,
            ffi::Role::DeferredConstructor => Role::DeferredConstructor,
            ffi::Role::DeferredDestructor => Role::DeferredDestructor,
            ffi::Role::DeferredAccessor => Role::DeferredAccessor,
            ffi::Role::Scheduler => Role::Scheduler,
            ffi::Role::Native => Role::Native,
            ffi::Role::WhereHot => Role::WhereHot,
            ffi::Role::LastResort => Role::LastResort,
            _ => unreachable!("the runtime has no other role"),
        },
    };
    helpers.map(convert).collect()
}

fn text(string: *const c_char) -> Option<String> {
    // SAFETY: the runtime returns null or a C string that outlives the call.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned())
}
