//! From a kernel's texts and metadata to its compilation.

use tilescope_model::{Cache, Compilation, Document, JitKernel, Language, Stage, StageKind, Texts, Value, Values};

/// In the order of lowering. Others lie where the recorded times or the file put them.
const KNOWN: [(&str, Language); 8] = [
    ("source", Language::Mlir),
    ("glir", Language::Mlir),
    ("ttir", Language::Mlir),
    ("ttgir", Language::Mlir),
    ("llir", Language::Llvm),
    ("ptx", Language::Ptx),
    ("amdgcn", Language::Amdgcn),
    ("sass", Language::Sass),
];

pub(super) fn ending(file: &str) -> &str {
    file.rsplit('.').next().unwrap_or(file)
}

pub(in crate::producers) fn language_of(file: &str) -> Language {
    KNOWN.iter().find(|it| it.0 == ending(file)).map_or(Language::Text, |it| it.1)
}

/// Constants and assumptions are keyed like `(4,)`.
fn by_position(values: &Values, metadata: Option<Value>, key: &str) -> Vec<(usize, Value)> {
    let entries = values.entries(metadata.and_then(|metadata| values.get(metadata, key)));
    entries.filter_map(|(key, value)| Some((key.trim_matches(['(', ',', ')']).parse().ok()?, value))).collect()
}

pub(super) fn compilation(
    name: String,
    files: Vec<(String, Document)>,
    jit: JitKernel,
    values: &Values,
    texts: &Texts,
) -> Compilation {
    let (metadata, mut jit) = (jit.metadata, jit);
    let micros = |path| metadata.and_then(|it| values.parsed::<f64>(it, path));
    let times: Vec<(String, f64)> =
        metadata.and_then(|it| values.parsed(it, "times.lowering_stages")).unwrap_or_default();
    let spent =
        times.iter().map(|it| it.1).chain(micros("times.ir_initialization")).chain(micros("times.store_results"));
    jit.compile_ms = spent.reduce(|a, b| a + b).map(|micros| micros / 1e3);
    (jit.constants, jit.assumptions) =
        (by_position(values, metadata, "src_constants"), by_position(values, metadata, "src_attrs"));

    let (attachments, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| ending(&it.0) == "json");
    jit.attachments = attachments;
    let mut place = 0;
    let mut order = |file: &str| {
        place = KNOWN.iter().position(|it| it.0 == ending(file)).unwrap_or(place.max(2));
        (place, times.iter().position(|it| it.0 == ending(file)), language_of(file) == Language::Text)
    };
    let mut ordered: Vec<_> = files.drain(..).map(|(file, text)| (order(&file), file, text)).collect();
    ordered.sort_by_key(|it| it.0);

    let mut stages: Vec<Stage> = Vec::new();
    for (_, file, text) in ordered {
        // A text that was too long, or could not be made, is replaced by a line in angle brackets.
        let is_lacking = match texts.line_ids(text) {
            &[line] => texts.line(line).starts_with('<') && texts.line(line).ends_with('>'),
            lines => lines.is_empty(),
        };
        let input = stages.last().and_then(|last| last.output).filter(|it| it.language == text.language && !is_lacking);
        stages.push(Stage {
            name: ending(&file).to_owned(),
            kind: match (stages.is_empty(), input) {
                (true, _) => StageKind::Frontend,
                (_, Some(_)) => StageKind::Pass,
                (_, None) => StageKind::Codegen,
            },
            input,
            output: (!is_lacking).then_some(text),
            duration_ms: times.iter().find(|it| it.0 == ending(&file)).map(|it| it.1 / 1e3),
            ..Stage::default()
        });
    }
    Compilation { name, cache: cache_of(metadata, values), stages, jit: Some(jit.into()), ..Compilation::default() }
}

pub(super) fn cache_of(metadata: Option<Value>, values: &Values) -> Cache {
    match metadata.and_then(|metadata| values.parsed(metadata, "cache_hit")) {
        Some(true) => Cache::Hit,
        Some(false) => Cache::Miss,
        None => Cache::Unknown,
    }
}
