//! Puts specialised code in the place of the kernel's and the model's, before the run or during it.

use crate::ffi::{Category, Kernel};
use crate::{Elaboration, hierarchy};
use std::collections::HashMap;
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Memory, Phase, ProcessKind};

/// Specialised code, and who is to hear of what it depends on.
pub struct Replacements {
    /// A process's index, and its new entry.
    pub entries: Vec<(usize, Address)>,
    /// What the stack of each such thread grows by.
    pub stack_growth: usize,
    pub loops: Vec<(Phase, Address)>,
    /// Hears of pages that are about to become unreadable, in any thread or signal handler.
    pub page_listener: Option<extern "C" fn(start: u64, size: u64)>,
    /// Hears of a spawned process before it first runs. Returns its new entry, or zero.
    pub spawn_listener: extern "C" fn(entry: u64, receiver: u64) -> u64,
}

/// The plugin's part in a run that switches over: see `runtime/scheduler/attention.h`.
#[derive(Clone, Copy)]
pub struct Attendant {
    pub serve: extern "C" fn(),
    pub at_loop:
        extern "C" fn(flag: u64, words: u64, place: u64, thread: u64, receiver: u64) -> u64,
    pub spare_stack: usize,
}

/// Changes to the kernel, ready to be made without any step that can fail.
pub struct Switch<'k> {
    kernel: &'k Kernel,
    /// The kernel's object, its new entry, and what its stack grows by.
    entries: Vec<(u64, Address, usize)>,
    replacements: Replacements,
    /// Whether `sc_start` is to run Tweto's cycle.
    has_scheduler: bool,
    threads: usize,
    pub attendant: Option<Attendant>,
}

impl<'k> Elaboration<'k> {
    /// For a simulation that has yet to start.
    pub fn prepare_switch(&self, replacements: Replacements) -> Switch<'k> {
        let change = |&(index, entry): &(usize, Address)| {
            assert!(entry.0.is_multiple_of(2), "an odd member pointer is taken as virtual");
            let has_stack = self.design.processes[index].kind != ProcessKind::Method;
            (self.handles[index], entry, if has_stack { replacements.stack_growth } else { 0 })
        };
        Switch {
            kernel: self.kernel,
            entries: replacements.entries.iter().map(change).collect(),
            replacements,
            has_scheduler: self.design.scheduler.is_some(),
            threads: self.thread_count(),
            attendant: None,
        }
    }

    /// For one that is running, in which only a method can get another entry. Some may have been
    /// killed by now, and others spawned at their addresses, so each is looked for again. `spawned`
    /// gives the code for the entry of any other method.
    pub fn prepare_late_switch(
        &self,
        replacements: Replacements,
        memory: &dyn Memory,
        mut spawned: impl FnMut(Address) -> Option<Address>,
    ) -> Switch<'k> {
        let by_handle = |&(index, code): &(usize, Address)| (self.handles[index], code);
        let known: HashMap<_, _> = replacements.entries.iter().map(by_handle).collect();
        let handles = hierarchy(self.kernel).into_iter().map(|member| member.handle);
        let methods =
            handles.filter(|&it| matches!(self.kernel.describe(it).category, Category::Method));
        let entries = methods.filter_map(|handle| {
            let code = match self.kernel.is_elaborated(handle) {
                true => known.get(&handle).copied(),
                false => {
                    spawned(crate::process(self.kernel, memory, handle, ProcessKind::Method).entry)
                }
            };
            Some((handle, code?, 0))
        });
        Switch { entries: entries.collect(), ..self.prepare_switch(replacements) }
    }

    /// Makes the methods and the scheduler's loops native again. For [`Attendant::serve`].
    pub fn withdraw(&self) {
        self.kernel.withdraw();
    }

    pub fn thread_count(&self) -> usize {
        self.design.processes.iter().filter(|it| it.kind != ProcessKind::Method).count()
    }
}

impl Switch<'_> {
    /// How much the stacks will grow, in all.
    pub fn stack_growth(&self) -> usize {
        let spare = self.attendant.map_or(0, |attendant| attendant.spare_stack) * self.threads;
        self.entries.iter().map(|&(_, _, growth)| growth).sum::<usize>() + spare
    }

    /// Allocates nothing.
    ///
    /// # Safety
    /// Each entry and loop must stay mapped, and do what the one that it replaces does. Those of an
    /// earlier switch must have been withdrawn, and if they had no agenda, these may have none: a
    /// thread that is still in that code would not drop the wake lists.
    pub unsafe fn apply(self) {
        let (kernel, Replacements { stack_growth, loops, page_listener, spawn_listener, .. }) =
            (self.kernel, self.replacements);
        if let Some(listener) = page_listener {
            kernel.set_page_listener(listener as usize as u64);
        }
        if self.has_scheduler {
            loops.iter().for_each(|&(phase, code)| kernel.set_phase(phase as usize, code.0));
            kernel.set_spawn_listener(spawn_listener as usize as u64, stack_growth);
            if let Some(Attendant { serve, at_loop, spare_stack }) = self.attendant {
                kernel.set_attendant(serve as usize as u64, at_loop as usize as u64, spare_stack);
            }
            kernel.adopt_scheduler();
        }
        for (handle, entry, growth) in self.entries {
            kernel.set_entry(handle, entry.0);
            if growth > 0 {
                kernel.grow_stack(handle, growth);
            }
        }
    }
}
