//! From IR to the user's source. A PyPTO snapshot has no positions, so they are borrowed from the generated code.

use std::collections::BTreeSet;
use std::sync::Arc;
use tilescope_model::kernel_names::{with_halves, without_spmd};

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Diagnostic, Document, Language, Origin, OriginRole, SourceMap, SourcePlace};
use tilescope_syntax::names::stem;
use tilescope_syntax::{Statement, StatementKind};
use ts_rs::TS;

use super::Kernel;
use crate::diff::{edits, matches};
use crate::source_maps::{LineLinks, stated_in, stated_in_sass};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionSource {
    /// The first line that any of its statements comes from, in the file that most do.
    pub place: SourcePlace,
    pub lines: Vec<u32>,
}

/// What a statement defines and does, as it stays from pass to pass.
fn gist(statement: &Statement) -> (&str, &str) {
    let operation = match statement.operation_name() {
        Some("assemble") => "store",
        Some("slice") => "load",
        other => other.unwrap_or_default(),
    };
    (statement.targets().first().map_or("", |target| stem(&target.name)), operation)
}

/// Pairs the statements of the last snapshot with those of the code that was generated from it.
fn placed<'s, 'o>(
    statements: impl Iterator<Item = &'s Statement>,
    origins: &'o [Origin],
) -> Vec<(&'s Statement, &'o SourcePlace)> {
    let roles: Vec<OriginRole> = origins.iter().map(|origin| origin.role.clone()).collect();
    let known: rustc_hash::FxHashSet<&OriginRole> = roles.iter().collect();
    let role = |statement: &Statement| {
        // PyPTO generates one `pto.tstore` for each call of this name.
        if statement.operation_name() == Some("store") {
            return Some(OriginRole::Stores);
        }
        let target =
            statement.targets().first().filter(|it| it.annotation.as_ref().is_some_and(|it| it.as_tile().is_some()))?;
        let named = Some(OriginRole::Defines(target.name.clone())).filter(|role| known.contains(role));
        matches!(statement.kind, StatementKind::Assign { .. }).then(|| named.unwrap_or(OriginRole::DefinesUnnamed))
    };
    let (statements, own_roles): (Vec<_>, Vec<_>) = statements.filter_map(|it| Some((it, role(it)?))).unzip();
    matches(&edits(&own_roles, &roles), own_roles.len())
        .map(|(own, at)| (statements[own], &origins[at].place))
        .collect()
}

impl Kernel<'_> {
    pub fn source_map(&self, document: Document) -> Arc<SourceMap> {
        self.open.source_maps.get((self.position, document), || self.find_source_map(document))
    }

    fn find_source_map(&self, document: Document) -> SourceMap {
        let recorded = self.open.build.spans.get(&document.text).cloned();
        recorded
            .or_else(|| self.borrowed_source_map(document))
            .or_else(|| self.sass_source_map(document))
            .unwrap_or_else(|| stated_in(&self.open.lines(document), document.language))
    }

    /// Passes only lose positions, and generated code may have its own, so the stages at both ends tell.
    pub fn has_source_lines(&self) -> bool {
        const AT_EACH_END: usize = 4;
        if !self.origins.is_empty() || !self.open.build.spans.is_empty() {
            return true;
        }
        let texts = || self.stages.iter().filter_map(|stage| stage.output);
        let mut at_ends = texts().take(AT_EACH_END).chain(texts().rev().take(AT_EACH_END));
        at_ends.any(|text| !self.source_map(text).is_empty())
    }

    pub fn line_links(&self, document: Document) -> LineLinks {
        LineLinks::new(&self.source_map(document), &self.open.lines(document), document.language)
    }

    fn sass_source_map(&self, document: Document) -> Option<SourceMap> {
        if document.language != Language::Sass {
            return None;
        }
        let ptx = self.stages.iter().filter_map(|stage| stage.output).find(|text| text.language == Language::Ptx)?;
        Some(stated_in_sass(&self.open.lines(document), &self.open.lines(ptx)))
    }

    fn borrowed_source_map(&self, document: Document) -> Option<SourceMap> {
        let (_, last) = self.snapshots().next_back().filter(|_| !self.origins.is_empty())?;
        let (program, last, outline) =
            (self.open.program(document)?, self.open.program(last)?, self.open.outline(document));
        let mut map = SourceMap::new();
        for (function, origins) in
            self.origins.iter().filter_map(|(name, origins)| Some((last.function(name)?, origins)))
        {
            let placed = placed(function.statements(), origins);
            let ranges = outline.lines_of(&function.name);
            let is_own = |it: &&Statement| ranges.iter().any(|range| range.contains(&(it.lines.first as usize - 1)));
            let statements = program.functions.iter().flat_map(|it| it.statements()).filter(is_own);
            let statements: Vec<_> = statements.filter(|it| it.blocks().is_empty()).collect();
            let own_gists = Vec::from_iter(statements.iter().map(|it| gist(it)));
            let last_statements = Vec::from_iter(function.statements().filter(|it| it.blocks().is_empty()));
            let places: rustc_hash::FxHashMap<u32, _> =
                placed.into_iter().map(|(it, place)| (it.lines.first, place)).collect();
            let differences = edits(&own_gists, &Vec::from_iter(last_statements.iter().map(|it| gist(it))));
            for (own, at) in matches(&differences, own_gists.len()) {
                if let Some(&place) = places.get(&last_statements[at].lines.first) {
                    map.extend(
                        (statements[own].lines.first..=statements[own].lines.last)
                            .map(|line| (line, [(place.clone(), 0)].into())),
                    );
                }
            }
        }
        Some(map)
    }

    /// The places of a function's statements, and of its parts' if it is a group.
    fn origins_of(&self, function: &str) -> Vec<&SourcePlace> {
        let whole = without_spmd(function);
        let names = with_halves(whole);
        let last =
            self.snapshots().next_back().and_then(|(_, text)| Some((text, self.open.build.spans.get(&text.text)?)));
        let Some((text, spans)) = last else {
            return names
                .iter()
                .filter_map(|name| self.origins.get(name))
                .flatten()
                .map(|origin| &origin.place)
                .collect();
        };
        let ranges = self.open.outline(text).lines_of(whole);
        ranges
            .into_iter()
            .flat_map(|it| spans.range(it.start as u32 + 1..=it.end as u32))
            .map(|it| &it.1[0].0)
            .collect()
    }

    pub fn function_source(&self, function: &str) -> Option<FunctionSource> {
        let mut places = self.origins_of(function);
        places.sort();
        let in_one_file = places.chunk_by(|a, b| a.file == b.file).max_by_key(|places| places.len())?;
        let lines = in_one_file.iter().map(|place| place.line).collect::<BTreeSet<_>>().into_iter().collect();
        Some(FunctionSource { place: in_one_file[0].clone(), lines })
    }

    /// A hint names a source line, so without positions it belongs to no function.
    pub fn hints_of(&self, function: &str) -> Option<Vec<Diagnostic>> {
        let places = Some(self.origins_of(function)).filter(|places| !places.is_empty() || self.hints.is_empty())?;
        Some(
            self.hints
                .iter()
                .filter(|hint| hint.source.as_ref().is_some_and(|it| places.contains(&it)))
                .cloned()
                .collect(),
        )
    }
}
