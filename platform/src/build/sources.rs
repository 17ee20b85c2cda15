//! The sources of the built-in models, which travel inside `tweto`.

use super::Workshop;
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

static MODELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../models");

/// The folder of the program that every simulation starts from.
pub const HOST: &str = "host";

fn files(folder: &'static Dir) -> Vec<&'static include_dir::File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

/// Writes whatever is missing or damaged, and returns the folder.
pub fn unpack(workshop: &Workshop) -> Result<PathBuf> {
    let files = files(&MODELS);
    let mut key = Xxh3::new();
    files.iter().for_each(|file| (file.path(), file.contents()).hash(&mut key));
    let root = workshop.folder()?.join(format!("models-{:016x}", key.digest()));
    for file in files {
        let path = root.join(file.path());
        if !fs::read(&path).is_ok_and(|contents| contents == file.contents()) {
            let write = || {
                let folder = path.parent().unwrap_or(&root);
                fs::create_dir_all(folder)?;
                let partial = tempfile::NamedTempFile::new_in(folder)?;
                fs::write(&partial, file.contents())?;
                anyhow::Ok(partial.persist(&path)?)
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(root)
}

/// The folder that holds a built-in model.
pub fn folder_of(model: &str) -> Option<&'static str> {
    let holds = |folder: &&Dir| folder.contains(folder.path().join(format!("{model}.cpp")));
    MODELS.dirs().find(holds)?.path().to_str()
}

/// The `.cpp` files of a folder, relative to the root.
pub fn in_folder(folder: &str) -> Vec<&'static Path> {
    let files = MODELS.get_dir(folder).into_iter().flat_map(Dir::files).map(|file| file.path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "cpp")).collect()
}
