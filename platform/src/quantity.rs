//! Numbers as people type them, and back.

use super::diagnostics::quoted;

/// Each unit, with its factor. The first spelling of a factor is the one that is shown.
type Units = &'static [(&'static str, i128)];

const SIZES: Units = &[
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("KiB", 1 << 10),
    ("B", 1),
    ("", 1),
    ("TB", 1 << 40),
    ("GB", 1 << 30),
    ("MB", 1 << 20),
    ("KB", 1 << 10),
    ("T", 1 << 40),
    ("G", 1 << 30),
    ("M", 1 << 20),
    ("K", 1 << 10),
];
/// In picoseconds.
const TIMES: Units = &[
    ("s", 1_000_000_000_000),
    ("ms", 1_000_000_000),
    ("us", 1_000_000),
    ("ns", 1_000),
    ("ps", 1),
    ("\u{b5}s", 1_000_000),
    ("\u{3bc}s", 1_000_000),
    ("sec", 1_000_000_000_000),
];
const FREQUENCIES: Units =
    &[("GHz", 1_000_000_000), ("MHz", 1_000_000), ("kHz", 1_000), ("Hz", 1), ("", 1)];

/// A decimal number, kept exact.
struct Fraction {
    numerator: i128,
    denominator: i128,
}

enum Fault {
    Malformed,
    TooLarge,
    LeadingZero,
}

fn parse(text: &str, units: Units) -> Result<Fraction, Fault> {
    let text = text.trim().replace('_', "").to_lowercase();
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(&text)),
    };
    let whole = |digits: &str, radix| {
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            return Err(Fault::Malformed);
        }
        i128::from_str_radix(digits, radix).map_err(|_| Fault::TooLarge)
    };
    let factor = |unit: &str| {
        let found = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        found.map(|&(_, factor)| factor).ok_or(Fault::Malformed)
    };
    for (prefix, radix) in [("0x", 16), ("0b", 2), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.is_empty()) {
            let numerator = sign * whole(digits, radix)? * factor("")?;
            return Ok(Fraction { numerator, denominator: 1 });
        }
    }
    let number = text.trim_end_matches(char::is_alphabetic);
    let factor = factor(&text[number.len()..])?;
    let (digits, exponent) = number.trim_end().split_once('e').unwrap_or((number.trim_end(), "0"));
    let (before, after) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = whole(&format!("{before}{after}"), 10)?;
    if before.len() > 1 && before.starts_with('0') && mantissa > 7 {
        return Err(Fault::LeadingZero);
    }
    let exponent = i64::from(exponent.parse::<i32>().or(Err(Fault::Malformed))?);
    let exponent = exponent - after.len() as i64;
    let power = |n: i64| 10i128.checked_pow(n.max(0).try_into().ok()?);
    let exact = || {
        let numerator = (sign * mantissa).checked_mul(factor)?.checked_mul(power(exponent)?)?;
        Some(Fraction { numerator, denominator: power(-exponent)? })
    };
    exact().ok_or(Fault::TooLarge)
}

fn read(text: &str, units: Units, expected: &str) -> Result<Fraction, String> {
    parse(text, units).map_err(|fault| match fault {
        Fault::Malformed => format!("{} is not {expected}", quoted(text)),
        Fault::TooLarge => format!("{} is out of range", quoted(text)),
        Fault::LeadingZero => format!(
            "{} starts with a zero, so its base is unclear: drop the zero, or write 0x or 0o",
            quoted(text)
        ),
    })
}

impl Fraction {
    fn whole(&self) -> Option<i128> {
        (self.numerator % self.denominator == 0).then_some(self.numerator / self.denominator)
    }
}

pub fn integer(text: &str) -> Result<i128, String> {
    let number = read(text, SIZES, "a number such as 42, 0x8000_0000 or 64KiB")?;
    number.whole().ok_or_else(|| format!("{} is not a whole number", quoted(text)))
}

pub fn unsigned(text: &str) -> Result<u64, String> {
    fit(text, integer(text)?)
}

fn fit(text: &str, value: i128) -> Result<u64, String> {
    let cause = if value < 0 { "is negative" } else { "is too large" };
    value.try_into().map_err(|_| format!("{} {cause}", quoted(text)))
}

pub fn picoseconds(text: &str) -> Result<u64, String> {
    if text.trim() == "0" {
        return Ok(0);
    }
    let time = read(text, TIMES, "a time such as 10ns: the units are ps, ns, us, ms and s")?;
    let finer = || format!("{} is finer than the resolution of 1ps", quoted(text));
    fit(text, time.whole().ok_or_else(finer)?)
}

pub fn hertz(text: &str) -> Result<f64, String> {
    let rate = read(text, FREQUENCIES, "a frequency such as 100MHz")?;
    let hertz = rate.numerator as f64 / rate.denominator as f64;
    let outside = || format!("{} is not between 0.001Hz and 100GHz", quoted(text));
    Some(hertz).filter(|hertz| (1e-3..=1e11).contains(hertz)).ok_or_else(outside)
}

pub fn real(text: &str) -> Result<f64, String> {
    let value = text.trim().replace('_', "").parse::<f64>().ok();
    let value = value.filter(|value| value.is_normal() || *value == 0.0);
    value.ok_or_else(|| format!("{} is not a number such as 0.25", quoted(text)))
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match &*text.trim().to_lowercase() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("{} is not true or false", quoted(text))),
    }
}

fn show(value: i128, units: Units) -> String {
    let fits = |&&(_, factor): &&(&str, i128)| value % factor == 0 && (value != 0 || factor == 1);
    let (unit, factor) = units.iter().find(fits).expect("some unit has the factor 1");
    format!("{}{unit}", value / factor)
}

pub fn show_size(bytes: u128) -> String {
    show(bytes as i128, SIZES)
}

pub fn show_time(picoseconds: u64) -> String {
    if picoseconds == 0 { "0ns".into() } else { show(picoseconds.into(), TIMES) }
}

pub fn show_frequency(hertz: f64) -> String {
    if hertz.fract() == 0.0 { show(hertz as i128, FREQUENCIES) } else { format!("{hertz}Hz") }
}

pub fn show_address(address: u128) -> String {
    let groups = (128 - address.leading_zeros()).div_ceil(16).max(2);
    let group = |index| format!("{:04x}", address >> (16 * index) & 0xffff);
    format!("0x{}", (0..groups).rev().map(group).collect::<Vec<_>>().join("_"))
}

/// The first and the last address of a range that is not empty.
pub fn show_range(range: &std::ops::Range<u128>) -> String {
    format!("{}-{}", show_address(range.start), show_address(range.end - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_type_them() {
        for text in ["65536", "65_536", "0x1_0000", "0X10000", "64KiB", "64 kb", "64K", "6.5536e4"]
        {
            assert_eq!(integer(text), Ok(65536), "{text}");
        }
        assert_eq!(["0x1B", "0b101", "1.5MiB", "0B"].map(integer), [27, 5, 3 << 19, 0].map(Ok));
        assert_eq!(unsigned("0xffff_ffff_ffff_ffff"), Ok(u64::MAX));
        let times = ["10ns", "0.01 \u{b5}s", "1e-8s", "10000PS"].map(picoseconds);
        assert_eq!(times, [10_000; 4].map(Ok));
        assert_eq!(["100MHz", "0.1 ghz", "100000000"].map(hertz), [1e8; 3].map(Ok));
    }

    #[test]
    fn doubtful_numbers_are_refused() {
        for text in ["", "010", "1,000", "1.5", "10ns", "0x", "0x-1", "1e99", "-1", "1e", "1 2"] {
            assert!(unsigned(text).is_err(), "{text}");
        }
        assert!(unsigned("0x1_0000_0000_0000_0000").is_err());
        for text in ["10", "0.5ps", "-1ns", "1e9s", "10MHz", "0x10"] {
            assert!(picoseconds(text).is_err(), "{text}");
        }
        assert!(hertz("0MHz").is_err() && hertz("10ns").is_err() && real("nan").is_err());
    }

    #[test]
    fn numbers_are_shown_as_they_can_be_typed() {
        assert_eq!([show_size(3 << 19), show_size(100)], ["1536KiB", "100B"]);
        assert_eq!([show_time(10_000), show_frequency(32768.0)], ["10ns", "32768Hz"]);
        assert_eq!([0x10, 1 << 32].map(show_address), ["0x0000_0010", "0x0001_0000_0000"]);
    }
}
