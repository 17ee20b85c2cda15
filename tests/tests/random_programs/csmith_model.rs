//! Rewrites one of csmith's programs as a module.
//!
//! Its globals become members, and its functions virtual ones that call each other through a port.
//! csmith puts each global and each function's head on a line that starts with `static`.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex_lite::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static GLOBAL: LazyLock<Regex> = LazyLock::new(|| regex(r"^static ([^=(]*)\b(g_\d+)\b"));
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| regex(r"^static [^=(]*\bfunc_\d+\("));
static CALL: LazyLock<Regex> = LazyLock::new(|| regex(r"\bfunc_\d+\("));
static INTEGER: LazyLock<Regex> = LazyLock::new(|| regex(r"^(volatile )?u?int\d+_t\s*$"));
static HASH: LazyLock<Regex> = LazyLock::new(|| regex(r#"transparent_crc\((.*), ".*"#));

pub fn function_count(text: &str) -> usize {
    text.lines().filter(|line| is_function_head(line)).count()
}

fn is_function_head(line: &str) -> bool {
    FUNCTION.is_match(line) && !line.ends_with(';')
}

/// A header that defines `<name>::Model`. The seed chooses where its state lives and whether it waits.
pub fn convert(text: &str, name: &str, seed: u64) -> Result<String> {
    let (program, main) = text.split_once("\nint main").context("csmith wrote no `main`")?;
    // Static members lie in the image, and the constant ones in a read-only segment.
    let storage = if seed % 3 == 2 { "static inline " } else { "" };
    let waiting_function = (seed % 4 == 3).then(|| function_count(program));

    let (mut types, mut members, mut variables) = (String::new(), String::new(), String::new());
    let mut functions = 0;
    for line in program.lines() {
        if let Some(global) = GLOBAL.captures(line) {
            members += &format!("{storage}{}\n", &line["static ".len()..]);
            variables += &registration(&global[1], &global[2]);
        } else if is_function_head(line) {
            functions += 1;
            members += &format!("virtual {}\n", &line["static ".len()..]);
        } else if functions > 0 {
            members += &CALL.replace_all(line, "callee()->$0");
            if line.starts_with('{') && Some(functions) == waiting_function {
                members += "sc_core::wait(1, sc_core::SC_NS);";
            }
            members += "\n";
        } else if !FUNCTION.is_match(line) && !line.starts_with("#include") {
            types += &format!("{line}\n");
        }
    }
    Ok(format!(
        "namespace {name} {{\n{types}\
         struct Model : Program {{\n\
         Model* callee() {{ return static_cast<Model*>(port.operator->()); }}\n\
         {members}\
         void variables(Variables& all) {{\n{variables}}}\n\
         virtual uint64_t checksum() {{\n    uint64_t sum = 0;\n{}    return sum;\n}}\n\
         }};\n}}\n",
        checksum(main)
    ))
}

/// The statement that has a global restored between rounds, unless it is constant.
fn registration(declared_type: &str, name: &str) -> String {
    let own_qualifiers = declared_type.rsplit('*').next().unwrap_or(declared_type);
    if own_qualifiers.contains("const") {
        return String::new();
    }
    format!("    all.add(&{name}, sizeof {name}, {});\n", INTEGER.is_match(declared_type))
}

/// The statements of csmith's `main` that run the program and hash its globals.
fn checksum(main: &str) -> String {
    let is_scaffolding = |line: &str| {
        ["platform_main", "crc32_gentab", "int print_hash_value", "if (print_hash_value)", "return"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    main.lines()
        .skip(1)
        .filter(|line| line.starts_with(' ') && !is_scaffolding(line))
        .map(|line| {
            let line = HASH.replace(line, "mix(sum, $1);");
            format!("{}\n", CALL.replace(&line, "callee()->$0"))
        })
        .collect()
}
