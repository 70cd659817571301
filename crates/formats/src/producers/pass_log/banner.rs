use tilescope_model::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Llvm,
    Mlir,
}

impl Dialect {
    pub fn language(self) -> Language {
        if self == Dialect::Llvm { Language::Llvm } else { Language::Mlir }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Start,
    Before,
    After,
    /// After a step within a pass.
    Inside,
    /// No stage: a pass manager, or a pass whose unit is gone.
    Aside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Unchanged,
    FilteredOut,
    /// The unit was deleted, and the whole module follows.
    Invalidated,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Banner {
    pub dialect: Dialect,
    pub moment: Moment,
    pub name: String,
    pub unit: Option<String>,
    pub mark: Option<Mark>,
    /// What a build system or CI put before it, such as the time.
    pub prefix: String,
}

const MARKS: [(&str, Mark); 3] = [
    (" omitted because no change", Mark::Unchanged),
    (" filtered out", Mark::FilteredOut),
    (" (invalidated)", Mark::Invalidated),
];

impl Banner {
    pub fn parse(line: &str) -> Option<Banner> {
        if !line.contains(" IR ") {
            return None;
        }
        let line = line.trim_end();
        Banner::of_mlir(line).or_else(|| Banner::of_llvm(line)).filter(|banner| !banner.prefix.contains(['"', '`']))
    }

    fn of_llvm(line: &str) -> Option<Banner> {
        let (prefix, rest) = line.trim_end_matches(':').strip_suffix(" ***")?.split_once("*** IR ")?;
        let starts = [
            ("Dump At Start", Moment::Start),
            ("Dump Before ", Moment::Before),
            ("Dump After ", Moment::After),
            ("Deleted After ", Moment::Aside),
            ("Pass ", Moment::Aside),
        ];
        let (moment, rest) =
            starts.into_iter().find_map(|(start, moment)| Some((moment, rest.strip_prefix(start)?)))?;
        let marked = MARKS.into_iter().find_map(|(text, mark)| Some((rest.strip_suffix(text)?, Some(mark))));
        let (rest, mark) = marked.unwrap_or((rest, None));
        // A back end's pass is a description, which may hold an `on`, and an id in brackets.
        let is_described = rest.ends_with(')') && !rest.contains(" on (");
        let (name, unit) =
            rest.split_once(" on ").filter(|_| !is_described).map_or((rest, None), |(name, unit)| (name, Some(unit)));
        let prefix = prefix.strip_suffix("; ").or(prefix.strip_suffix("# ")).unwrap_or(prefix).into();
        Some(Banner { dialect: Dialect::Llvm, moment, name: name.into(), unit: unit.map(Into::into), mark, prefix })
    }

    fn of_mlir(line: &str) -> Option<Banner> {
        let (prefix, rest) = line.split_once("// -----// ")?;
        let rest = rest.trim_end_matches(" //----- //");
        let banner = |moment, name: &str, unit: Option<&str>, mark| {
            Some(Banner {
                dialect: Dialect::Mlir,
                moment,
                name: name.into(),
                unit: unit.map(Into::into),
                mark,
                prefix: prefix.into(),
            })
        };
        if let Some((_, step)) = rest.split_once(" internal IR Dump After: ") {
            return banner(Moment::Inside, step, None, None);
        }
        let (moment, rest) = match rest.strip_prefix("IR Dump ")?.split_once(' ')? {
            ("Before", rest) => (Moment::Before, rest),
            ("After", rest) => (Moment::After, rest),
            _ => return None,
        };
        let unit = rest.rsplit_once(" operation: @").map(|(_, symbol)| symbol.trim_end_matches(')'));
        let end = [": ", " (", " Failed"].iter().filter_map(|it| rest.find(it)).min().unwrap_or(rest.len());
        let has_failed = rest[end..].split(['{', '\'']).next().is_some_and(|it| it.contains(" Failed"));
        banner(moment, &rest[..end], unit, has_failed.then_some(Mark::Failed))
    }

    /// Takes this banner's prefix off a line that has it too, but for its digits.
    pub fn strip_prefix_from<'a>(&self, line: &'a str) -> &'a str {
        let is_alike = |(a, b): (u8, u8)| a == b || (a.is_ascii_digit() && b.is_ascii_digit());
        let has_prefix =
            line.len() >= self.prefix.trim_end().len() && self.prefix.bytes().zip(line.bytes()).all(is_alike);
        if has_prefix { line.get(self.prefix.len()..).unwrap_or_default() } else { line }
    }
}

/// LLVM's old pass manager leaves out the line break after some banners.
pub(super) fn banner_and_rest(line: &str) -> (&str, &str) {
    line.split_at(line.find(") ***").map(|at| at + 5).filter(|&end| line.len() > end + 1).unwrap_or(line.len()))
}
