//! A program that evaluates a list of expressions, and prints one labelled line for each.
//!
//! Each expression is a virtual function behind a port, so the native compiler knows none of its
//! operands. Tweto learns most of them, in one of the ways that [`Delivery`] lists.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use tweto_tests::Compiler;

use crate::comparison::Comparison;
use crate::sources;
use crate::tally::Tally;

const EXPRESSIONS_PER_THREAD: usize = 8;
const OPERAND_NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

pub struct Expression {
    /// Statements that pass their results to `record`. The operands are the words `a`, `b`, ...
    pub body: String,
    pub operands: Vec<Operand>,
    /// The processor's extension that the function is compiled for.
    pub target: Option<&'static str>,
    /// The arguments of `set_float_mode`, for the time of the call.
    pub float_mode: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Operand {
    /// The usual value, and the one that a member or a variable has in the second round.
    Values([u64; 2]),
    /// The very same value as `a`, which only Tweto can tell.
    First,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    /// Written in the call.
    Literal,
    /// Read from a constant of another unit.
    Table,
    /// Read from the module in a loop, where Tweto watches it.
    Member,
    /// Read from a volatile, which stays unknown.
    Variable,
}

pub struct Expressions {
    /// The header in `random-program/expressions`, and the class in it, that the bodies rely on.
    pub header: &'static str,
    pub base: &'static str,
    pub list: Vec<Expression>,
    pub rng: Rng,
}

impl Expression {
    pub fn new(body: impl Into<String>, operands: impl Into<Vec<Operand>>) -> Self {
        Self { body: body.into(), operands: operands.into(), target: None, float_mode: None }
    }
}

impl Operand {
    pub fn draw(rng: &mut Rng, value: impl Fn(&mut Rng) -> u64) -> Self {
        Self::Values([value(rng), value(rng)])
    }

    pub fn one_of(rng: &mut Rng, values: &[u64]) -> Self {
        Self::draw(rng, |rng| pick(rng, values))
    }

    /// An integer of `width` bits, which is often at the edge of the signed or unsigned range.
    pub fn integer(rng: &mut Rng, width: u64) -> Self {
        let sign = 1 << (width.min(64) - 1);
        let edges = [0, 1, 2, u64::MAX, u64::MAX - 1, sign, sign + 1, sign - 1, sign / 2];
        Self::draw(rng, |rng| if rng.bool() { pick(rng, &edges) } else { rng.u64(..) })
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Expressions {
    pub fn check(mut self, folder: &Path, tally: &Tally) -> Result<()> {
        let mut text = Text::default();
        for (index, expression) in self.list.iter().enumerate() {
            text.add(index, expression, &deliveries(&mut self.rng, expression.operands.len()));
        }
        let source = sources::copy("expressions", folder)?;
        fs::write(source.join("main.cpp"), text.main(self.header, self.base))?;
        fs::write(source.join("tables.cpp"), text.tables())?;
        let program = Compiler::under_test().build(&source, folder)?;

        let comparison = Comparison::run(&program, folder)?;
        let threads: Vec<_> = text.threads().map(|(name, _)| format!("driver.{name}")).collect();
        tally.ran(comparison.coverage(&threads));
        comparison.check()?;
        comparison.coverage(&threads).check()
    }
}

/// Often all alike, since a whole expression folds only if every operand is known.
fn deliveries(rng: &mut Rng, count: usize) -> Vec<Delivery> {
    use Delivery::{Literal, Member, Table, Variable};
    if rng.u8(..5) < 2 {
        return vec![pick(rng, &[Literal, Table, Member]); count];
    }
    (0..count).map(|_| pick(rng, &[Literal, Table, Member, Variable, Variable])).collect()
}

/// The pieces of C++, with one item for each expression or for each operand.
#[derive(Default)]
struct Text {
    functions: Vec<String>,
    calls: Vec<String>,
    labels: Vec<String>,
    values: Vec<[u64; 2]>,
}

impl Text {
    fn add(&mut self, index: usize, expression: &Expression, deliveries: &[Delivery]) {
        let Expression { body, operands, target, float_mode } = expression;
        let names = &OPERAND_NAMES[..operands.len()];
        let (mut locals, mut label) = (Vec::new(), format!("e{index} {{ {body} }}"));
        for ((name, &operand), &delivery) in names.iter().zip(operands).zip(deliveries) {
            let (source, description) = self.deliver(operand, delivery);
            locals.push(format!("{name} = {source}"));
            label += &format!(" {name}={description}");
        }

        let attribute = target.map(|name| format!("[[gnu::target(\"{name}\")]] "));
        let parameters: Vec<_> =
            names.iter().map(|n| format!("[[maybe_unused]] Word {n}")).collect();
        self.functions.push(format!(
            "    {}virtual void e{index}({}) {{\n        result.size = 0;\n        {body}\n    }}\n",
            attribute.unwrap_or_default(),
            parameters.join(", ")
        ));

        let mut call =
            format!("{{ Word {}; unit->e{index}({}); }}", locals.join(", "), names.join(", "));
        if deliveries.contains(&Delivery::Member) {
            call = format!("for (int i = 0; i < repeats; ++i) {call}");
        }
        if let Some(mode) = float_mode {
            call = format!("set_float_mode({mode}); {call} set_float_mode(FE_TONEAREST, false);");
            label += &format!(" set_float_mode({mode})");
        }
        self.calls.push(format!(
            "            {call}\n            unit->result.print(labels[{index}], round);\n"
        ));
        self.labels.push(format!("    {label:?},\n"));
    }

    /// The C++ that yields the operand, and its part of the label.
    fn deliver(&mut self, operand: Operand, delivery: Delivery) -> (String, String) {
        let Operand::Values([usual, other]) = operand else {
            return ("a".into(), "a".into());
        };
        let at = self.values.len();
        self.values.push([usual, other]);
        match delivery {
            Delivery::Literal => (format!("{usual:#x}"), format!("literal({usual:#x})")),
            Delivery::Table => (format!("table[{at}]"), format!("table({usual:#x})")),
            Delivery::Member => {
                (format!("members[{at}]"), format!("member({usual:#x}, {other:#x})"))
            }
            Delivery::Variable => {
                (format!("variables[{at}]"), format!("variable({usual:#x}, {other:#x})"))
            }
        }
    }

    fn threads(&self) -> impl Iterator<Item = (String, String)> {
        let groups = self.calls.chunks(EXPRESSIONS_PER_THREAD).enumerate();
        groups.map(|(index, calls)| (format!("group_{index}"), calls.concat()))
    }

    fn main(&self, header: &str, base: &str) -> String {
        let (mut threads, mut starts) = (String::new(), String::new());
        for (name, calls) in self.threads() {
            starts += &format!("        SC_THREAD({name});\n");
            threads += &format!(
                "    void {name}() {{\n        \
                 for (int round = 0; round < rounds; ++round) {{\n{calls}            \
                 end_round();\n        }}\n    }}\n"
            );
        }
        format!(
            "#include \"{header}\"\n\n\
             struct Unit : {base} {{\n    SC_CTOR(Unit) {{}}\n{}}};\n\n\
             struct Driver : Bench<Unit, {}> {{\n    \
             using SC_CURRENT_USER_MODULE = Driver;\n    \
             Driver(sc_core::sc_module_name name) : Bench(name) {{\n{starts}    }}\n{threads}}};\n\n\
             int sc_main(int, char*[]) {{\n    \
             Unit unit(\"unit\");\n    Driver driver(\"driver\");\n    driver.unit(unit);\n    \
             sc_core::sc_start();\n    return 0;\n}}\n",
            self.functions.concat(),
            self.values.len()
        )
    }

    fn tables(&self) -> String {
        let table = |round: usize| -> String {
            self.values.iter().map(|values| format!("    {:#x},\n", values[round])).collect()
        };
        format!(
            "#include \"result.h\"\n\nconst char* const labels[] = {{\n{}}};\n\n\
             const Word table[] = {{\n{}}};\n\nconst Word other_table[] = {{\n{}}};\n",
            self.labels.concat(),
            table(0),
            table(1)
        )
    }
}
