//! The times of a transcript's rows.

/// Milliseconds since a fixed day, from a time such as `2026-03-01T12:00:05.250Z`.
pub(super) fn milliseconds(text: &str) -> Option<i64> {
    let text = text.strip_suffix('Z')?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut parts = whole.split(['-', 'T', ':']).map(|part| part.parse::<u16>().ok().map(i64::from));
    let mut next = || parts.next().flatten();
    let days = day_number(next()?, next()?, next()?);
    let seconds = ((days * 24 + next()?) * 60 + next()?) * 60 + next()?;
    let thousandths: u16 = [fraction, "000"].concat().get(..3)?.parse().ok()?;
    Some(seconds * 1000 + i64::from(thousandths))
}

fn day_number(year: i64, month: i64, day: i64) -> i64 {
    // In a year that starts in March, the leap day comes last.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year / 4 - year / 100 + year / 400;
    year * 365 + leap_days + (month * 153 + 2) / 5 + day
}

#[cfg(test)]
mod tests {
    use super::milliseconds;

    #[test]
    fn counts_across_months_and_leap_days() {
        let between = |from, to| milliseconds(to).unwrap() - milliseconds(from).unwrap();
        assert_eq!(between("2026-12-31T23:59:59.5Z", "2027-01-01T00:00:01Z"), 1500);
        assert_eq!(between("2028-02-28T00:00:00Z", "2028-03-01T00:00:00.123456Z"), 2 * 86_400_000 + 123);
        assert_eq!(between("2027-02-28T00:00:00Z", "2027-03-01T00:00:00Z"), 86_400_000);
        assert_eq!(milliseconds("yesterday"), None);
    }
}
