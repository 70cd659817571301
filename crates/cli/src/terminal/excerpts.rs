//! Findings in the style of rustc, each under the line that it is about.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tilescope_model::{Finding, Severity};

use super::{Page, plain};

impl Page {
    pub fn excerpts(&mut self, findings: &[Finding]) {
        let renderer = Renderer::styled().term_width(self.width.unwrap_or(200));
        for finding in findings {
            let level = match finding.severity {
                Severity::Error => Level::ERROR,
                Severity::Warning => Level::WARNING,
                Severity::Note => Level::NOTE,
            };
            let mut group = Group::with_title(level.primary_title(plain(&finding.message)).id(finding.code.as_str()));
            match (&finding.location, &finding.excerpt) {
                (Some(place), Some(excerpt)) => {
                    let before = |count: usize| {
                        plain(&String::from_iter(excerpt.text.chars().take(count)).replace('\t', "    "))
                    };
                    let snippet = Snippet::source(before(usize::MAX))
                        .line_start(place.line.unwrap_or(1) as usize)
                        .path(plain(&place.file));
                    group = group.element(snippet.annotation(
                        AnnotationKind::Primary.span(before(excerpt.start).len()..before(excerpt.end).len()),
                    ));
                }
                (Some(place), None) => {
                    group = group.element(
                        place
                            .line
                            .into_iter()
                            .fold(Origin::path(plain(&place.file)), |it, line| it.line(line as usize)),
                    )
                }
                (None, _) => {}
            }
            let group = group.elements(finding.remedy.iter().map(|it| Level::HELP.message(plain(it))));
            self.gap();
            renderer.render(&[group]).lines().for_each(|line| self.line(line));
        }
    }
}
