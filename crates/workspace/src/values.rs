//! Reads the values that options take.

use std::path::PathBuf;

use tilescope_analysis::schedule::Scale;
use tilescope_ir::{DataType, Number};
use tilescope_model::{Platform, Space, TaskId};
use tilescope_semantics::StatedShape;

pub fn platform(text: &str) -> Result<Platform, String> {
    Platform::named(text).ok_or_else(|| "expected a2a3 or a5".into())
}

pub fn space(text: &str) -> Result<Space, String> {
    Space::of_any_chip(text).ok_or_else(|| "expected a space such as Vec, Mat or Acc".into())
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or_else(|| "there is no such folder".into())
}

pub fn existing(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text)).filter(|path| path.exists()).ok_or_else(|| "there is no such folder or file".into())
}

pub fn size(text: &str) -> Result<u64, String> {
    let upper = text.to_uppercase();
    let number = upper.trim_end_matches('B').trim_end_matches('I');
    let power = number.chars().last().and_then(|unit| "KMGT".find(unit)).map_or(0, |position| position + 1);
    let digits = &number[..number.len() - power.min(1)];
    let bytes = digits.trim().parse::<u64>().ok().and_then(|count| count.checked_mul(1 << (10 * power)));
    bytes.filter(|&bytes| bytes < 1 << 62).ok_or_else(|| "expected a size such as 4096, 500M or 64G".into())
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| "expected a number that is not negative".into())
}

/// As a share. The sign is needed, as `0.1` could mean a tenth or a thousandth.
pub fn percentage(text: &str) -> Result<f64, String> {
    Ok(not_negative(text.strip_suffix('%').ok_or("expected a percentage such as 10%")?)? / 100.0)
}

pub fn scale(text: &str) -> Result<Scale, String> {
    let (function, factor) = text.rsplit_once('=').ok_or("expected a function and a factor, such as attention=0.5")?;
    Ok(Scale { function: function.to_owned(), factor: not_negative(factor)? })
}

pub fn pair(text: &str) -> Result<[String; 2], &'static str> {
    text.split_once(',').map(|(a, b)| [a, b].map(|it| it.trim().to_owned())).ok_or("give two, parted by a comma")
}

/// `x=16x64:FP16`, `16,64` or `[16, 64]`.
pub fn shape(text: &str) -> Result<StatedShape, &'static str> {
    let (name, rest) = text.split_once('=').map_or((None, text), |(name, rest)| (Some(name.trim().to_owned()), rest));
    let (extents, data_type) = rest.split_once(':').map_or((rest, None), |(extents, it)| (extents, Some(it)));
    let named = |it: &str| DataType::in_any_spelling(it.trim().trim_start_matches("pl."));
    let data_type =
        data_type.map(|it| named(it).ok_or("expected a type such as FP32, FP16, BF16 or INT32")).transpose()?;
    let extents = extents
        .trim_matches(['[', ']', '(', ')', ' '])
        .split(['x', '×', ','])
        .map(|it| it.trim().parse().ok().filter(|it: &usize| (1..1 << 48).contains(&(*it as u64))));
    Ok(StatedShape {
        name,
        extents: extents.collect::<Option<_>>().ok_or("expected a shape such as 16x64, or x=16x64:FP16")?,
        data_type,
    })
}

pub fn constant(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |it: &str| !it.is_empty() && it.trim().chars().all(|it| it.is_alphanumeric() || it == '_');
    let parts = text.split_once('=').filter(|(name, value)| is_name(name) && !value.trim().is_empty());
    parts
        .map(|(name, value)| (name.trim().into(), value.trim().into()))
        .ok_or("expected a name and a value, such as ROWS=64")
}

pub fn world_size(text: &str) -> Result<u32, &'static str> {
    let chips = text.strip_prefix("world_size=").and_then(|chips| chips.parse().ok());
    chips.filter(|&chips| chips > 0).ok_or("a snapshot's only constant is its number of chips, as in world_size=2")
}

pub fn scalar(text: &str) -> Result<(String, Number), &'static str> {
    let (name, value) = constant(text)?;
    let whole = value.parse().ok().or(value.to_lowercase().parse::<bool>().ok().map(i64::from));
    Ok((
        name,
        whole.map(Number::Integer).or(value.parse().ok().map(Number::Float)).ok_or("expected a number after the =")?,
    ))
}

/// `240000000`, `2.4e8` or `240MHz`.
pub fn rate(text: &str) -> Result<f64, &'static str> {
    let upper = text.to_uppercase();
    let number = upper.trim_end_matches("HZ");
    let power = number.chars().last().and_then(|unit| "KMG".find(unit)).map_or(0, |position| position + 1);
    let hertz = number[..number.len() - power.min(1)].trim().parse().map(|it: f64| it * 1e3_f64.powi(power as i32));
    hertz.ok().filter(|it| (1.0..=1e12).contains(it)).ok_or("expected a rate such as 240M or 1.2e9")
}

/// `100-200`, `100-` or `100`.
pub fn line_range(text: &str) -> Result<[u32; 2], &'static str> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    let last = if last.trim().is_empty() { Some(u32::MAX) } else { last.trim().parse().ok() };
    match (first.trim().parse(), last) {
        (Ok(first), Some(last)) if (1..=last).contains(&first) => Ok([first, last]),
        _ => Err("expected lines such as 100-200, 100- or 100, counted from 1"),
    }
}

pub fn task(text: &str) -> Result<TaskId, &'static str> {
    TaskId::parse(text.trim()).ok_or("expected a task such as r1t4")
}
