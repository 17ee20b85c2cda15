//! Expressions over SystemC's data types.
//!
//! Each makes `x` and `y` from the words `a` and `b`, changes `x` in one step, and then records it
//! and one observation of it. `c` is a count, and `d` and `e` are a high and a low bit. In the
//! tables, `$W` is the width of `x`, `$V` another width, and `$N` one of at most 64.

use fastrand::Rng;

use crate::expressions::{Expression, Expressions, Operand, pick};

/// Around the ends of SystemC's digits and words, and of the machine's.
const EDGES: &[u64] = &[30, 31, 32, 33, 60, 63, 64, 65, 96, 127, 128, 129];
const WHOLE_WORDS: &[u64] = &[32, 64, 96, 128];
const WIDEST: u64 = 256;

const SHIFTS: &[&str] = &[
    "x = x << int(c)",
    "x = x >> int(c)",
    "x <<= int(c)",
    "x >>= int(c)",
    "x = (x << int(d)) | (x >> int($W - d))",
];
const BITWISE: &[&str] = &[
    "x = x & y",
    "x = x | y",
    "x = x ^ y",
    "x = ~x",
    "x &= y",
    "x ^= uint64(b)",
    "x[d] = y[e]",
    "x.range(d, e) = y.range(d - e, 0)",
    "x = y.range(d, e)",
    "x = (x.range(d, e), y)",
    "(x, y) = uint64(b)",
];
const ARITHMETIC: &[&str] = &[
    "x = x + y",
    "x = x - y",
    "x = x * y",
    "x = -x",
    "x += int64(b)",
    "x *= y",
    "++x",
    "x--",
    "x = x / int(c + 1)",
    "x = x % int(c + 1)",
    "x = sc_bv<$V>(uint64(b))",
    // SystemC 3.0.1 reads past an `sc_bigint` of whole words that is assigned to an `sc_biguint`.
    "x = sc_biguint<$V>(uint64(b))",
];
const VECTOR_STEPS: &[&str] = &[
    "x.lrotate(c)",
    "x.rrotate(c)",
    "x = lrotate(y, c)",
    "x = rrotate(y, c)",
    "x.reverse()",
    "x = y.range(e, d)",
    "x.range(d, e) = int64(b)",
    "x = int(b)",
    "x = sc_int<$N>(int64(b))",
    "x = sc_biguint<$V>(uint64(b))",
];
/// These record a temporary, which is an `sc_lv_base` whatever the operands are.
const TEMPORARIES: &[&str] = &[
    "record(x >> int(e))",
    "record(x << int(e))",
    "record(x & y)",
    "record(x | y)",
    "record(~x ^ y)",
];
const FIXED_STEPS: &[&str] = &[
    "x = x + y",
    "x = x - y",
    "x = x * y",
    "x = -x",
    "x = x / int(c + 1)",
    "x <<= int(c)",
    "x = y >> int(c)",
    "x &= y",
    "x[d] = bool(y[e])",
    "x.range(d, e) = y.range(d - e, 0)",
];

const OBSERVATIONS: &[&str] = &[
    "x == y",
    "x != y",
    "x.and_reduce()",
    "x.or_reduce()",
    "x.xor_reduce()",
    "x.nand_reduce()",
    "x.range(d, e).xnor_reduce()",
];
/// These warn about X and Z.
const CONVERSIONS: &[&str] = &[
    "x.to_int()",
    "x.to_uint()",
    "x.to_int64()",
    "x.to_uint64()",
    "x[d].to_bool()",
    "x.range(d, e).to_uint64()",
    "x.range(d, e).to_int()",
    "(x, y).to_uint64()",
    "sc_int<$N>(x)",
    "sc_uint<$N>(x)",
    // SystemC 3.0.1 leaves digits uninitialised in a big integer that is made from a shorter vector.
    "sc_bigint<$W>(x)",
    "sc_bv<$V>(x)",
];
const NUMBER_OBSERVATIONS: &[&str] =
    &["x < y", "x >= y", "x > unsigned(c)", "x.to_double()", "sc_bigint<$V>(x)"];
const VECTOR_OBSERVATIONS: &[&str] = &["sc_lv<$V>(x)", "(x, y)", "x.range(d, e)", "x.to_string()"];
const FIXED_OBSERVATIONS: &[&str] =
    &["x < y", "x == y", "x.to_double()", "x.is_neg()", "x.overflow_flag()", "x * y"];

const QUANTISATIONS: &[&str] = &["SC_TRN", "SC_RND", "SC_RND_CONV", "SC_TRN_ZERO"];
const OVERFLOWS: &[&str] = &["SC_WRAP", "SC_SAT", "SC_SAT_SYM", "SC_SAT_ZERO"];

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Integer,
    BigInteger,
    Vector,
    Fixed,
}

pub fn generate(seed: u64) -> Expressions {
    let mut rng = Rng::with_seed(seed);
    // Each further width costs compile time. Any 64 seeds in a row have every width up to 128.
    let in_turn = 1 + seed % 64;
    let edge = EDGES[(seed % EDGES.len() as u64) as usize];
    let whole_words = WHOLE_WORDS[(seed % WHOLE_WORDS.len() as u64) as usize];
    let narrow = [in_turn, pick(&mut rng, &[31, 32, 33]), pick(&mut rng, &[63, 64, 64])];
    let any = [in_turn, 64 + in_turn, edge, whole_words, rng.u64(129..=WIDEST)];

    let mut choices = Vec::new();
    for (family, count) in
        [(Family::Integer, 28), (Family::BigInteger, 12), (Family::Vector, 24), (Family::Fixed, 4)]
    {
        let mut steps = family.steps();
        rng.shuffle(&mut steps);
        let widths = if family == Family::Integer { &narrow[..] } else { &any[..] };
        let pairs = steps.into_iter().zip(widths.iter().cycle()).take(count);
        choices.extend(pairs.map(|(step, &width)| (family, width, step)));
    }
    // SystemC's own headers shift by a whole word here, so every seed has these.
    choices.extend(TEMPORARIES.iter().map(|&step| (Family::Vector, whole_words, step)));

    let mut list = Vec::new();
    for (family, width, step) in choices {
        let mut expression = expression(&mut rng, family, width, step);
        expression.body = (expression.body.replace("$W", &width.to_string()))
            .replace("$V", &pick(&mut rng, &any).to_string())
            .replace("$N", &pick(&mut rng, &narrow).to_string());
        list.push(expression);
    }
    Expressions { header: "data_types.h", base: "DataTypes", list, rng }
}

impl Family {
    fn steps(self) -> Vec<&'static str> {
        match self {
            Self::Integer | Self::BigInteger => [SHIFTS, BITWISE, ARITHMETIC].concat(),
            Self::Vector => [SHIFTS, BITWISE, VECTOR_STEPS, TEMPORARIES].concat(),
            Self::Fixed => FIXED_STEPS.to_vec(),
        }
    }

    fn observations(self, has_unknowns: bool) -> Vec<&'static str> {
        match self {
            Self::Integer | Self::BigInteger => {
                [OBSERVATIONS, CONVERSIONS, NUMBER_OBSERVATIONS].concat()
            }
            Self::Vector if has_unknowns => [OBSERVATIONS, VECTOR_OBSERVATIONS].concat(),
            Self::Vector => [OBSERVATIONS, CONVERSIONS, VECTOR_OBSERVATIONS].concat(),
            Self::Fixed => FIXED_OBSERVATIONS.to_vec(),
        }
    }

    fn class(self, rng: &mut Rng, width: u64) -> String {
        let names = match self {
            Self::Integer => ["sc_int", "sc_uint"],
            Self::BigInteger => ["sc_bigint", "sc_biguint"],
            Self::Vector => ["sc_bv", "sc_lv"],
            Self::Fixed => ["sc_fixed", "sc_ufixed"],
        };
        let name = pick(rng, &names);
        if self != Self::Fixed {
            return format!("{name}<{width}>");
        }
        let (quantisation, overflow) = (pick(rng, QUANTISATIONS), pick(rng, OVERFLOWS));
        format!("{name}<{width}, {}, {quantisation}, {overflow}>", rng.u64(1..=width))
    }

    fn value(self, width: u64, word: &str) -> String {
        match self {
            Self::BigInteger if width > 64 => format!("wide_integer<T>({word})"),
            Self::Vector if width > 64 => format!("wide_vector<T>({word})"),
            Self::Fixed => format!("int({word}) / 4096.0"),
            _ => format!("uint64({word})"),
        }
    }
}

fn expression(rng: &mut Rng, family: Family, width: u64, step: &str) -> Expression {
    let class = family.class(rng, width);
    let has_unknowns = class.starts_with("sc_lv") && rng.bool();
    let (mut x, y) = (family.value(width, "a"), family.value(width, "b"));
    if has_unknowns {
        x = format!("with_unknowns<T>({x}, a & b)");
    }
    let observation = pick(rng, &family.observations(has_unknowns));
    let body =
        format!("using T = {class}; T x = {x}, y = {y}; {step}; record(x); record({observation});");

    let counts = [0, 1, 4, width - 1, width, width + 1, 32, 64, 96, rng.u64(..=width)];
    let middle = rng.u64(..width);
    let highs = [width - 1, middle, (middle | 31).min(width - 1), rng.u64(middle..width)];
    let lows = [0, middle, middle & !31, rng.u64(..=middle)];
    let operands = [
        Operand::integer(rng, width),
        Operand::integer(rng, width),
        Operand::one_of(rng, &counts),
        Operand::one_of(rng, &highs),
        Operand::one_of(rng, &lows),
    ];
    Expression::new(body, operands)
}
