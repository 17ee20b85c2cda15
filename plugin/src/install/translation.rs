//! The run-time side of translated interpreters: the function that their loops call.
//!
//! It runs on a process's stack, in the middle of the model's code. Whatever goes wrong in it, the loop
//! goes on by itself.

use crate::allocator;
use crate::guard::{self, catching_panics, keeping_errno};
use crate::install::readable::{Lasting, Pages};
use std::sync::{Arc, Mutex};
use tweto_protocol::Spans;
use tweto_protocol::report::Translation;
use tweto_protocol::steps::Program;
use tweto_translator::{Bound, Host, Next, SPACE, Translator};

/// A run has at most so many translators. A loop that gets none asks again after `LONG` steps.
const TRANSLATORS: usize = 64;
const LONG: u64 = 1 << 20;

/// What was known when the latest code was loaded.
pub(crate) struct Process {
    pub read_only: Spans,
    pub lasting: Lasting,
    pub is_stress_test: bool,
}

struct OwnProcess {
    process: Arc<Process>,
    frame: u64,
    pages: Pages,
}

// SAFETY: see each function.
unsafe impl Host for OwnProcess {
    fn read_only(&self) -> &Spans {
        &self.process.read_only
    }

    fn map_code(&mut self) -> Option<u64> {
        let spare = crate::SHARE_OF_SPARE_MEMORY * SPACE;
        let start = allocator::map_pages(spare)?;
        // SAFETY: that part only showed that there is room under any limit on memory.
        unsafe { allocator::unmap_pages(start.add(SPACE), spare - SPACE) };
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the mapping is new. The runtime stands in for `mprotect`, and need not hear of this.
        let result = unsafe { libc::syscall(libc::SYS_mprotect, start, SPACE, access) };
        (result == 0).then_some(start as u64)
    }

    fn set_checked(&mut self, addresses: &mut dyn Iterator<Item = u64>) {
        self.pages = Pages::of(&self.process.lasting, self.frame, addresses);
    }

    fn check_readable(&mut self) -> Option<u64> {
        self.pages.check()
    }
}

/// The address of a loop's program, that of its frame, and its owner.
type Identity = [u64; 3];

struct State {
    process: Option<Arc<Process>>,
    programs: Vec<(u64, Arc<Bound>)>,
    /// One that has failed is absent.
    translators: Vec<(Identity, Option<Translator<OwnProcess>>)>,
}

static STATE: Mutex<State> =
    Mutex::new(State { process: None, programs: Vec::new(), translators: Vec::new() });

/// Returns the function for the code to call.
pub(crate) fn install(process: Process) -> u64 {
    if let Ok(mut state) = STATE.try_lock() {
        state.process = Some(Arc::new(process));
    }
    translate as *const () as u64
}

extern "C" fn translate(text: u64, length: usize, addresses: u64, frame: u64, owner: u64) -> u64 {
    let Ok(mut state) = STATE.try_lock() else { return LONG };
    let identity = [text, frame, owner];
    let known = state.translators.iter().position(|it| it.0 == identity);
    let index = known.or_else(|| {
        let has_room = state.translators.len() < TRANSLATORS;
        // SAFETY: the code passes its own constants.
        has_room.then(|| guard::run("", || unsafe { state.add(identity, length, addresses) }))??
    });
    let Some(slot) = index.map(|index| &mut state.translators[index].1) else { return LONG };
    let Some(translator) = slot else { return LONG };
    // SAFETY: the loop calls between two steps, and each lesson is learnt at once.
    let steps = match catching_panics(|| keeping_errno(|| unsafe { translator.run() })) {
        Some(Next::Interpret(steps)) => Some(steps),
        Some(Next::Learn(lesson)) => guard::run("", || unsafe { translator.learn(lesson) }),
        None => None,
    };
    steps.unwrap_or_else(|| {
        // It may be half changed, so it is not even dropped.
        std::mem::forget(slot.take());
        LONG
    })
}

impl State {
    /// # Safety
    /// The arguments must be those of `translate`.
    unsafe fn add(&mut self, identity: Identity, length: usize, addresses: u64) -> Option<usize> {
        let ([text, frame, _], process) = (identity, self.process.clone()?);
        let known = self.programs.iter().find(|it| it.0 == text).map(|it| it.1.clone());
        let bound = known.or_else(|| {
            // SAFETY: by the caller's promise.
            let program =
                Program::decode(unsafe { std::slice::from_raw_parts(text as _, length) })?;
            let count = program.address_count as usize;
            let addresses = unsafe { std::slice::from_raw_parts(addresses as *const u64, count) };
            self.programs.push((text, Arc::new(Bound::new(program, addresses.to_vec()))));
            self.programs.last().map(|it| it.1.clone())
        });
        let is_stress_test = process.is_stress_test;
        let host = OwnProcess { process, frame, pages: Pages::default() };
        let translator = bound.map(|bound| Translator::new(bound, frame, host, is_stress_test));
        self.translators.push((identity, translator));
        Some(self.translators.len() - 1)
    }
}

pub(crate) fn describe() -> Vec<Translation> {
    let Ok(state) = STATE.try_lock() else { return Vec::new() };
    state.translators.iter().filter_map(|it| it.1.as_ref()).map(Translator::describe).collect()
}
