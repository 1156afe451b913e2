//! Numbers as they are typed and shown.

/// The whole part of what was typed, brought into range.
pub fn whole_number(text: &str, least: u32, most: u32) -> u32 {
    let digits = text.chars().map_while(|digit| digit.to_digit(10));
    digits.fold(0_u32, |number, digit| number.saturating_mul(10).saturating_add(digit)).clamp(least, most)
}

/// "1 call", "2 calls".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number with two decimals, without the cost of linking float formatting.
pub fn decimal(value: f64) -> String {
    let hundredths = (value * 100.0).round() as u64;
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

pub fn seconds(ms: u64) -> String {
    decimal(ms as f64 / 1000.0) + " s"
}
