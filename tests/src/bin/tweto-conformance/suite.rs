//! The layout of Accellera's regression suite: a test is a folder that holds a `golden` folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

pub struct Test {
    /// The path in the suite, such as `systemc/kernel/sc_event/test01`.
    pub name: String,
    pub folder: PathBuf,
    /// The headers that the SystemC tests, or the TLM tests, share.
    pub include_folder: PathBuf,
}

pub fn discover(root: &Path) -> Result<Vec<Test>> {
    let files = files::list(root)?;
    let golden = files.iter().filter_map(|file| file.parent()).filter(|f| f.ends_with("golden"));
    let folders: BTreeSet<&Path> = golden.filter_map(Path::parent).collect();
    let test = |folder: &Path| Test {
        name: folder.display().to_string(),
        folder: root.join(folder),
        include_folder: root.join("include").join(folder.iter().next().unwrap_or_default()),
    };
    Ok(folders.into_iter().map(test).collect())
}

impl Test {
    /// `kernel`, `tracing`, `tlm` and so on.
    pub fn group(&self) -> &str {
        let path = self.name.strip_prefix("systemc/").unwrap_or(&self.name);
        path.split('/').next().unwrap_or(path)
    }

    /// The test's sources and data, relative to its folder.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let mut inputs = files::list(&self.folder)?;
        inputs.retain(|file| !file.starts_with("golden"));
        Ok(inputs)
    }

    /// The files that a `.f` file names, each behind the folder's own name, or else every `.cpp`.
    pub fn sources(&self) -> Result<Vec<PathBuf>> {
        let mut inputs = self.inputs()?;
        inputs.retain(|file| file.components().count() == 1);
        let Some(list) = inputs.iter().find(|file| files::has_extension(file, "f")) else {
            inputs.retain(|file| files::has_extension(file, "cpp"));
            return Ok(inputs);
        };
        let list = files::read(&self.folder.join(list))?;
        let sources = list.split_whitespace().map(|line| Path::new(line).iter().skip(1).collect());
        Ok(sources.collect())
    }

    /// A test opens its data as `<its folder's name>/<file>`. It gets a copy, as it may write there.
    pub fn copy_inputs(&self, working_folder: &Path) -> Result<()> {
        let copy = working_folder.join(self.folder.file_name().context("the test has no name")?);
        for input in self.inputs()? {
            let destination = copy.join(&input);
            fs::create_dir_all(destination.parent().unwrap_or(&copy))?;
            fs::copy(self.folder.join(input), destination)?;
        }
        Ok(())
    }
}
