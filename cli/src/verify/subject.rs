//! What is verified.

use crate::platform::{RunOptions, Simulation, Style, ToolOptions};
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub enum Subject {
    Program(PathBuf, Vec<OsString>),
    Platform(Box<Simulation>),
}

impl Subject {
    pub fn program(name: &Path, arguments: &[OsString]) -> Subject {
        // As for `tweto run`, a file in this folder comes before one on PATH.
        let is_here = name.components().count() == 1 && name.is_file();
        let path = if is_here { Path::new(".").join(name) } else { name.into() };
        Subject::Program(path, arguments.to_vec())
    }

    pub fn platform(file: &Path, options: RunOptions) -> Result<Subject> {
        Simulation::build(file, options, &ToolOptions::default(), Style::Unattended)
            .map(|built| Subject::Platform(Box::new(built)))
    }

    pub fn command(&self) -> std::io::Result<Command> {
        match self {
            Subject::Platform(simulation) => Ok(simulation.command()?.0),
            Subject::Program(path, arguments) => {
                let mut command = Command::new(path);
                command.args(arguments);
                Ok(command)
            }
        }
    }
}
