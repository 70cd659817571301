//! Numbers as they are written in messages.

/// `1 slice`, `1,204 slices`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") || noun.ends_with("ss") { "es" } else { "s" };
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { ending })
}

/// `1,204`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A duration with about three significant digits: `0.42 µs`, `699 µs`, `24.0 ms`.
pub fn duration(micros: f64) -> String {
    let (value, unit) = match micros.abs() {
        size if size >= 1e6 => (micros / 1e6, "s"),
        size if size >= 1e4 => (micros / 1e3, "ms"),
        _ => (micros, "µs"),
    };
    let decimals = match value.abs() {
        size if size >= 100.0 => 0,
        size if size >= 10.0 => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {unit}")
}

/// A fraction as `94%`.
pub fn percent(fraction: f64) -> String {
    format!("{:.0}%", fraction * 100.0)
}

/// `a`, `a and b`, `a, b, c and 4 more`.
pub fn listed<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let mut shown: Vec<String> = items.iter().take(most).map(|item| item.as_ref().to_owned()).collect();
    if items.len() > most {
        shown.push(format!("{} more", grouped((items.len() - most) as u64)));
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// With at most this many significant digits: `3.64`, `0.0125`, `1.5e-7`, `NaN`.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match rounded.abs() {
        size if size.fract() == 0.0 && size < 1e15 && value.fract() == 0.0 => value.to_string(),
        size if size.is_finite() && !(1e-4..1e7).contains(&size) => format!("{rounded:e}"),
        _ => rounded.to_string(),
    }
}

/// With a capital and a full stop.
pub fn sentence(text: &str) -> String {
    let mut rest = text.trim_end_matches('.').chars();
    format!("{}{}.", String::from_iter(rest.next().into_iter().flat_map(char::to_uppercase)), rest.as_str())
}
