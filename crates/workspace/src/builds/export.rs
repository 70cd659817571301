use std::path::Path;

use tilescope_analysis::passes::BuildOverview;
use tilescope_formats::builds::write_record;
use tilescope_model::wording::listed;

use crate::output::write_whole;
use crate::{QueryError, Workspace};

impl Workspace {
    /// Writes one build as `.tltrace.json`. The file appears whole or not at all.
    pub fn export_record(&self, build: Option<&str>, out: &Path) -> Result<BuildOverview, QueryError> {
        let (_, open) = match &self.select_builds(build)?[..] {
            [only] => self.build(&only.found.name)?,
            several => {
                let names = Vec::from_iter(several.iter().map(|entry| &entry.found.name));
                return Err(QueryError::Invalid(format!(
                    "a record holds one build; choose with --build among {}",
                    listed(&names, 8)
                )));
            }
        };
        if out
            .canonicalize()
            .is_ok_and(|out| self.sources.iter().any(|it| it.path().canonicalize().is_ok_and(|it| it == out)))
        {
            return Err(QueryError::Invalid(format!("{} is one of the inputs; choose another name", out.display())));
        }
        write_whole(out, |writer| write_record(&open.build, &open.name, &|stage| open.counts(stage), writer))
            .map_err(|error| QueryError::Invalid(format!("cannot write {}: {}", out.display(), error.kind())))?;
        Ok(open.overview())
    }
}
