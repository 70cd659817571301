//! The names that the compiler makes up: `acc_inline12__ssa_v3_1`, `acc__tile`.

/// The name in the user's source: `acc`.
pub fn stem(name: &str) -> &str {
    let start = name.len() - name.trim_start_matches('_').len();
    let name = name[start..].find("__").map_or(without_number(name), |end| &name[..start + end]);
    let without_digits = name.trim_end_matches(|it: char| it.is_ascii_digit());
    without_digits.strip_suffix("_inline").filter(|_| without_digits != name).unwrap_or(name)
}

/// Without the `_1` that the printer adds to names that clash.
pub fn without_number(name: &str) -> &str {
    let without_digits = name.trim_end_matches(|it: char| it.is_ascii_digit());
    without_digits.strip_suffix('_').filter(|rest| without_digits != name && !rest.is_empty()).unwrap_or(name)
}

/// The stem of a name that the compiler made, and any other as it is: a user may write `acc_1`.
pub fn in_source(name: &str) -> &str {
    let is_inlined = name.split("_inline").skip(1).any(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()));
    if name.contains("__") || is_inlined { stem(name) } else { name }
}

/// `wanted`, or else the first of `wanted_1`, `wanted_2` and so on that is free.
pub fn unused_name<'a>(wanted: &str, taken: impl Iterator<Item = &'a str>) -> String {
    let taken = std::collections::HashSet::<&str>::from_iter(taken);
    let mut names = [wanted.to_owned()].into_iter().chain((1..).map(|number| format!("{wanted}_{number}")));
    names.find(|name| !taken.contains(name.as_str())).unwrap_or_default()
}

/// That of a result which is not a parameter, such as `ret0`.
pub fn of_returned(position: usize) -> String {
    format!("ret{position}")
}
