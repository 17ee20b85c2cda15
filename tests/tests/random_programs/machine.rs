//! Everyday undefined behaviour, and floating point, whose result the machine decides.
//!
//! Each operation stands alone with unknown operands, so native code executes the plain
//! instruction. None traps, and none has two different NaNs, of which the compiler's order of
//! operands would choose one. Every seed has every operation, with operands of its own.

use fastrand::Rng;

use crate::expressions::{Expression, Expressions, Operand, pick};

const WIDTHS: [u64; 5] = [8, 16, 32, 64, 128];

/// Over `x` and `y` of type `T`, and the count `n`.
const SHIFTS: &[&str] = &["T(x << n)", "T(x >> n)", "T(x << n | y >> int(c))"];
/// Over the signed `x`, `y` and `z`. `divisor` is neither 0 nor -1.
const OVERFLOWS: &[&str] = &[
    "x + y",
    "x * y",
    "-x",
    "x + y > z",
    "x + y < z",
    "x - y <= z",
    "x * y >= z",
    "int128_t(x + y)",
    "int128_t(x * y)",
    "int128_t(x - y) + z",
    "(x + y) / divisor",
    "(x * y) % divisor",
    "x * T(e) / divisor",
    "std::abs(x)",
    "std::abs(x) < y",
    "std::abs(x) / divisor",
];
/// `clz` is compiled for `lzcnt`, because `bsr` of zero leaves whatever its register held.
const BIT_COUNTS: &[(&str, &str)] = &[
    ("__builtin_clz(a)", "lzcnt"),
    ("__builtin_clzll(a)", "lzcnt"),
    ("__builtin_ctz(a)", "bmi"),
    ("__builtin_ctzll(a)", "bmi"),
];
/// Over `x`, which may be a NaN, and `y`. These also run in other modes of the processor.
const ARITHMETIC: &[&str] = &[
    "x + y",
    "x - y",
    "y - x",
    "x * y",
    "x / y",
    "y / x",
    "x < y",
    "x == y",
    "float(x)",
    "double(x)",
    "T(int64_t(b))",
    "std::sqrt(x)",
    "std::rint(x)",
    "std::nearbyint(x)",
    "std::lrint(x)",
];
/// The same operands. These are recorded with `errno`.
const LIBRARY: &[&str] = &[
    "-x",
    "std::fabs(x)",
    "std::copysign(y, x)",
    "std::fmin(x, y)",
    "std::fmin(y, x)",
    "std::fmax(x, y)",
    "std::floor(x)",
    "std::ceil(x)",
    "std::trunc(x)",
    "std::round(x)",
    "std::lround(x)",
    "std::sqrt(x)",
    "std::sin(x)",
    "std::cos(x)",
    "std::acos(x)",
    "std::exp(x)",
    "std::exp2(x)",
    "std::log(x)",
    "std::log10(x)",
    "std::pow(x, y)",
    "std::pow(y, x)",
    "std::fmod(x, y)",
    "std::atan2(x, y)",
    "std::ldexp(x, int16_t(b))",
];
const FLOAT_MODES: &[&str] =
    &["FE_TONEAREST, true", "FE_UPWARD, false", "FE_DOWNWARD, false", "FE_TOWARDZERO, false"];
/// The suffixes of `Memory`'s functions.
const ACCESSES: &[&str] =
    &["int16", "int32", "int64", "long_long", "float", "double", "pointer", "header", "packet"];
const CELLS: &[&str] = &["&local", "&member_cell", "hidden_cell"];
const OVERLAYS: &[&str] = &["halves[c & 1]", "quarters[c & 3]", "singles[c & 1]", "real"];

#[derive(Clone, Copy)]
enum Float {
    Single,
    Double,
}

pub fn generate(seed: u64) -> Expressions {
    let mut rng = Rng::with_seed(seed);
    let mut list = Vec::new();
    for add in [shifts, overflows, bit_counts, conversions, floats, punning, comparisons] {
        add(&mut rng, &mut list);
    }
    Expressions { header: "machine.h", base: "Machine", list, rng }
}

fn integer_types() -> impl Iterator<Item = (String, u64)> {
    WIDTHS.into_iter().flat_map(|width| ["", "u"].map(|u| (format!("{u}int{width}_t"), width)))
}

fn shifts(rng: &mut Rng, list: &mut Vec<Expression>) {
    for (class, width) in integer_types() {
        let promoted = width.max(32);
        let counts = [0, width, promoted, promoted + 1, 2 * promoted, 255, 256, rng.u64(..300)];
        let count = |rng: &mut Rng| match rng.u8(..4) {
            0 => pick(rng, &counts).max(1).wrapping_neg(),
            _ => pick(rng, &counts),
        };
        for shift in SHIFTS {
            let body = format!(
                "using T = {class}; [[maybe_unused]] T x = as<T>(a), y = as<T>(d); int n = b; \
                 record({shift});"
            );
            let x = Operand::integer(rng, width);
            let operands =
                [x, Operand::draw(rng, count), Operand::draw(rng, count), Operand::First];
            list.push(Expression::new(body, operands));
        }
    }
}

fn overflows(rng: &mut Rng, list: &mut Vec<Expression>) {
    for width in [32, 64] {
        let least = 1u64 << (width - 1);
        for operation in OVERFLOWS {
            let body = format!(
                "using T = int{width}_t; [[maybe_unused]] T x = a, y = b, z = c, divisor = d; \
                 record({operation});"
            );
            let is_negation = operation.contains("abs") || *operation == "-x";
            let extremes = [least, least + 1, least - 1, least - 2, least / 2];
            let divisor = Operand::Values([pick(rng, &[2, 3, 8, 2u64.wrapping_neg()]); 2]);
            let operands = [
                Operand::one_of(rng, if is_negation { &extremes[..1] } else { &extremes }),
                Operand::one_of(rng, &[0, 1, 2, 3, 100, u64::MAX, least - 1, least]),
                if rng.bool() { Operand::First } else { Operand::integer(rng, width) },
                divisor,
                divisor,
            ];
            list.push(Expression::new(body, operands));
        }
    }
}

fn bit_counts(rng: &mut Rng, list: &mut Vec<Expression>) {
    if !is_x86_feature_detected!("lzcnt") || !is_x86_feature_detected!("bmi1") {
        println!("this processor lacks lzcnt or tzcnt, so bit counts of zero are left out");
        return;
    }
    for &(count, target) in BIT_COUNTS {
        for body in [format!("record({count});"), format!("record({count} < int(b));")] {
            let operands = [Operand::Values([0, rng.u64(..)]), Operand::one_of(rng, &[32, 64])];
            list.push(Expression { target: Some(target), ..Expression::new(body, operands) });
        }
    }
}

fn conversions(rng: &mut Rng, list: &mut Vec<Expression>) {
    for (class, width) in integer_types() {
        let limit = 2f64.powi(width as i32);
        let values = [limit, limit / 2.0, limit * 1.5, limit * 0.75, 1.0, 3e9, 1e19, 1e30];
        let sources = [
            (Float::Single, "as<float>(a)"),
            (Float::Double, "as<double>(a)"),
            (Float::Double, "as<double>(a) * static_cast<long double>(int(b))"),
        ];
        for (float, source) in sources {
            let value = Operand::draw(rng, |rng| match rng.u8(..6) {
                0 => float.nan(rng),
                1 => float.with_any_sign(rng, &[f64::INFINITY]),
                _ => float.with_any_sign(rng, &values),
            });
            let operands = [value, Operand::one_of(rng, &[1, 3])];
            list.push(Expression::new(format!("record({class}({source}));"), operands));
        }
    }
}

fn floats(rng: &mut Rng, list: &mut Vec<Expression>) {
    let mut add = |rng: &mut Rng, float: Float, statements: &str, float_mode| {
        let body = format!(
            "using T = {}; [[maybe_unused]] T x = as<T>(a), y = as<T>(b); {statements}",
            float.name()
        );
        // Most surprises need two operands of a kind, as `inf - inf` and `fmin(0, -0)` do.
        let kinds = float.kinds();
        let first = pick(rng, &kinds);
        let second = if rng.bool() { first } else { pick(rng, &kinds) };
        let x = Operand::draw(rng, |rng| match rng.u8(..5) {
            0 => float.nan(rng),
            _ => float.with_any_sign(rng, first),
        });
        let y = Operand::draw(rng, |rng| float.with_any_sign(rng, second));
        list.push(Expression { float_mode, ..Expression::new(body, [x, y]) });
    };
    for operation in ARITHMETIC {
        let statement = format!("record({operation});");
        for float in [Float::Single, Float::Double] {
            add(rng, float, &statement, None);
            let mode = pick(rng, FLOAT_MODES);
            add(rng, float, &statement, Some(mode));
        }
    }
    for call in LIBRARY {
        let float = pick(rng, &[Float::Single, Float::Double]);
        add(rng, float, &format!("errno = 0; record({call}); record(errno);"), None);
    }
}

fn punning(rng: &mut Rng, list: &mut Vec<Expression>) {
    let mut add = |rng: &mut Rng, body| {
        let operands = [64, 64, 2].map(|width| Operand::integer(rng, width));
        list.push(Expression::new(body, operands));
    };
    for kept in ACCESSES {
        let (other, cell) = (pick(rng, ACCESSES), pick(rng, CELLS));
        let body = format!(
            "[[maybe_unused]] Word local = member_cell = 0; memory->store_{kept}({cell}, a); \
             memory->store_{other}({cell}, b); record(memory->load_{kept}({cell}));"
        );
        add(rng, body);
    }
    for written in OVERLAYS {
        let read = pick(rng, OVERLAYS);
        let body = format!(
            "Overlay u{{a}}; u.{written} = as<std::decay_t<decltype(u.{written})>>(b); \
             record(u.{read}); record(u.whole);"
        );
        add(rng, body);
    }
}

/// The C library returns a difference, where LLVM folds to -1 or 1.
fn comparisons(rng: &mut Rng, list: &mut Vec<Expression>) {
    for length in [1, 2, 4, 8] {
        let operands =
            [Operand::integer(rng, 64), Operand::integer(rng, 64), Operand::Values([length; 2])];
        // The size of glibc's result depends on the addresses, so these must not be on the stack.
        let body = "static std::uint64_t x, y; x = a; y = b; record(std::memcmp(&x, &y, c));";
        list.push(Expression::new(body, operands));
    }
    for call in ["strcmp(x, y)", "strncmp(x, y, c)", "memcmp(x, y, c & 1)"] {
        let body = format!(
            "const char *x = texts[a % std::size(texts)], *y = texts[b % std::size(texts)]; \
             record(std::{call});"
        );
        let operands = [100, 100, 5].map(|end| Operand::draw(rng, |rng| rng.u64(..end)));
        list.push(Expression::new(body, operands));
    }
}

impl Float {
    fn name(self) -> &'static str {
        match self {
            Self::Single => "float",
            Self::Double => "double",
        }
    }

    /// Zero, infinity, identities, inexact values, denormals with their neighbours, and large ones.
    fn kinds(self) -> [&'static [f64]; 6] {
        let (tiny, large): (&[f64], &[f64]) = match self {
            Self::Single => (&[1e-45, 1e-40, 1.2e-38, 1e-20], &[3.4e38, 1e22, 100.0]),
            Self::Double => (&[5e-324, 1e-310, 2.3e-308, 1e-160], &[1.7e308, 1e22, 1000.0]),
        };
        [&[0.0], &[f64::INFINITY], &[1.0, 2.0, 0.5], &[0.1, 2.5, 3.0, 10.0, 1e-17], tiny, large]
    }

    fn with_any_sign(self, rng: &mut Rng, magnitudes: &[f64]) -> u64 {
        let value = pick(rng, magnitudes).copysign(pick(rng, &[1.0, -1.0]));
        match self {
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// Quiet or signalling, of either sign, with or without a payload.
    fn nan(self, rng: &mut Rng) -> u64 {
        let quiet = match self {
            Self::Single => 1 << 22,
            Self::Double => 1 << 51,
        };
        self.with_any_sign(rng, &[f64::INFINITY]) | pick(rng, &[quiet, quiet | 0x123, 0x123])
    }
}
