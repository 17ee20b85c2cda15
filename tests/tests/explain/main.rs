//! The report's explanations, the profile, the page, and what gdb and perf make of specialised code.

mod bench;
mod command;
mod debuggers;
mod page;
mod profile;
mod sites;
