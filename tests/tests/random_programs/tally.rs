//! Counts what became of one generator's programs.

use std::sync::Mutex;

use crate::comparison::Coverage;

pub struct Tally {
    pub name: &'static str,
    /// One for each program that was compared.
    programs: Mutex<Vec<Coverage>>,
    endless_seeds: Mutex<Vec<u64>>,
}

impl Tally {
    pub const fn new(name: &'static str) -> Self {
        Self { name, programs: Mutex::new(Vec::new()), endless_seeds: Mutex::new(Vec::new()) }
    }

    pub fn ran(&self, coverage: Coverage) {
        self.programs.lock().unwrap().push(coverage);
    }

    pub fn did_not_end(&self, seed: u64) {
        self.endless_seeds.lock().unwrap().push(seed);
    }

    pub fn print(&self) {
        let programs = self.programs.lock().unwrap();
        if programs.is_empty() {
            return;
        }
        println!(
            "{}: {} programs ran, {} had specialised code, {} entered watched code",
            self.name,
            programs.len(),
            programs.iter().filter(|program| program.specialised > 0).count(),
            programs.iter().filter(|program| program.is_watched).count()
        );
        for process in programs.iter().flat_map(|program| &program.native) {
            println!("  not specialised: {process}");
        }
        let mut endless = self.endless_seeds.lock().unwrap();
        endless.sort_unstable();
        if !endless.is_empty() {
            println!(
                "  {} more do not end natively, and were left out: {endless:?}",
                endless.len()
            );
        }
    }
}
