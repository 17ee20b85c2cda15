//! Starts and ends a profile, and describes the program so that `tweto run` can read the samples.

use crate::observe::sampler;
use crate::snapshot::images;
use crate::snapshot::memory::OwnMemory;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use tweto_protocol::Address;
use tweto_protocol::samples::{self, Image, ImageKind, Program};
use tweto_protocol::snapshot::{Memory, Unit};

pub(crate) struct Profile {
    folder: PathBuf,
    /// Some function of Tweto's runtime.
    runtime: Address,
}

impl Profile {
    /// `None` unless one was asked for.
    pub fn start(runtime: Address) -> Result<Option<Profile>> {
        let folder = std::env::var_os(samples::VARIABLE).filter(|folder| !folder.is_empty());
        let Some(folder) = folder else { return Ok(None) };
        let profile = Profile { folder: std::path::absolute(folder)?, runtime };
        profile.describe().with_context(|| format!("cannot write {}", profile.folder.display()))?;
        sampler::start(&profile.folder.join(samples::SAMPLES_FILE))?;
        Ok(Some(profile))
    }

    pub fn finish(self) {
        sampler::stop();
        // The model may have loaded libraries. If this fails, the first description stands.
        let _ = self.describe();
    }

    pub fn describe(&self) -> Result<()> {
        let images::Program { images, units, .. } = images::survey(|_| false);
        let (memory, mut program) = (OwnMemory::without_objects(&images)?, Program::default());
        for unit in &units {
            let functions = functions(unit, &memory);
            if functions.contains(&self.runtime) {
                program.of_runtime.extend(&functions);
            }
            program.with_bitcode.extend(functions);
        }
        for (index, image) in images.into_iter().enumerate() {
            let kind = match index {
                0 => ImageKind::Executable,
                _ => images::own_kind(&image.path).unwrap_or(ImageKind::Library),
            };
            let path = match kind {
                // These two are files in memory, which end with the simulation.
                ImageKind::Specialised | ImageKind::Plugin => {
                    self.save(&format!("{index}.so"), &std::fs::read(&image.path)?)?
                }
                _ => std::path::absolute(Path::new(&image.path))?,
            };
            let path = path.to_string_lossy().into_owned();
            program.images.push(Image { path, span: image.span, kind });
        }
        self.save(samples::PROGRAM_FILE, &serde_json::to_vec(&program)?).map(drop)
    }

    fn save(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let (draft, path) = (self.folder.join("draft"), self.folder.join(name));
        tweto_cache::check_file_limit(content.len())?;
        std::fs::write(&draft, content)?;
        std::fs::rename(&draft, &path)?;
        Ok(path)
    }
}

fn functions(unit: &Unit, memory: &dyn Memory) -> Vec<Address> {
    let pairs = (unit.definitions.start.0..unit.definitions.end.0).step_by(16);
    pairs.filter_map(|pair| memory.pointer(Address(pair))).collect()
}
