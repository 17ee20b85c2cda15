//! Builds the models with g++ and runs the test of each, from `tests/models`.

use crate::desk::{Desk, at_desk, check_generated, project, succeed};
use anyhow::{Result, ensure};
use serde_yaml::Value;
use std::path::PathBuf;
use tweto_tests::{Compiler, fixture};

const FOLDERS: [&str; 4] = ["devices", "fabric", "riscv", "word"];

/// One unit that includes every source of `folders`, which spares reading SystemC's headers anew.
fn write_unit(desk: &Desk, name: &str, folders: &[PathBuf]) -> Result<()> {
    let mut lines = vec!["#define SC_INCLUDE_DYNAMIC_PROCESSES\n".to_owned()];
    for folder in folders {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "cpp") {
                lines.push(format!("#include \"{}\"\n", path.display()));
            }
        }
    }
    lines.sort();
    desk.write(name, lines.concat())
}

#[test]
fn each_model_passes_its_test_and_is_in_the_catalogue() -> Result<()> {
    at_desk(|desk| {
        let models = FOLDERS.map(|folder| project("models").join(folder));
        write_unit(desk, "case/all.cpp", &[&models[..], &[fixture("models")]].concat())?;
        let folders = ["models", "models/include"].map(|path| project(path).into_os_string());
        let program = Compiler::new("g++")
            .flags(["-Wall", "-Wextra", "-Werror"])
            .flags(folders.into_iter().flat_map(|folder| ["-I".into(), folder]))
            .build(&desk.folder.join("case"), &desk.folder)?;

        let mut catalogue: Value =
            serde_yaml::from_str(&succeed(&program.arg("catalogue"))?.stdout)?;
        let mut models: Vec<Value> = serde_yaml::from_value(catalogue["models"].clone())?;
        models.sort_by_key(|model| model["name"].as_str().map(str::to_owned));
        ensure!(!models.is_empty());
        for model in &models {
            succeed(&program.arg(model["name"].as_str().unwrap_or_default()))?;
        }
        succeed(&program.arg("console"))?;
        succeed(&program.arg("nonblocking"))?;
        catalogue = Value::Mapping([("models".into(), models.into())].into_iter().collect());
        let header =
            "# What the models register. tests/tests/platforms/models.rs writes this file.";
        check_generated(
            "models/catalogue.yaml",
            &format!("{header}\n{}", serde_yaml::to_string(&catalogue)?),
        )
    })
}
