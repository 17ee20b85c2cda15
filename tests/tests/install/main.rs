//! Tweto as a user installs it, and the programs that it builds on machines without it.

mod cargo;
mod cmake;
mod doctor;
mod farm;
mod machine;
mod package;
mod setup;
