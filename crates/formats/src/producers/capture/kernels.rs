//! Spells Triton's events out in the shape of TritonParse's, so that the same code joins both and `parse` writes both.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};
use tilescope_model::{Compiler, CubinUsage, JitKernel, Language, Refusal, SourcePlace, Value};

use super::events::Kernel;
use super::process::Process;
use super::{interpreted, timestamp};
use crate::dumps::location;
use crate::producers::triton::{Content, Event, language_of, read_cubin, unreadable_cubin};

#[derive(Deserialize)]
struct Launch<'a> {
    site: u64,
    time: f64,
    #[serde(borrow)]
    grid: &'a RawValue,
    /// Each is a whole number, a tensor as `[layout, address]`, or a description.
    args: Vec<&'a RawValue>,
}

fn unpack(packed: &str, max_bytes: u64) -> Option<Vec<u8>> {
    let compressed = BASE64_STANDARD.decode(packed).ok()?;
    let mut bytes = Vec::new();
    ZlibDecoder::new(&compressed[..]).take(max_bytes).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

impl Process<'_> {
    fn json(&mut self, text: &str) -> Value {
        self.whole.interner.value(text, 1, true)
    }

    fn object(&mut self, fields: &[(&str, Option<Value>)]) -> Value {
        let values = &mut self.whole.interner.values;
        let fields = Vec::from_iter(fields.iter().filter_map(|&(key, value)| Some((values.texts.intern(key), value?))));
        values.add_object(&fields)
    }

    fn known(&self, id: Option<u64>) -> Option<Value> {
        self.values.get(&id?).copied()
    }

    fn timestamp(&mut self, time: f64) -> Value {
        self.json(&format!("\"{}\"", timestamp(time)))
    }

    fn opening(&mut self, kind: &str, time: f64) -> [(&'static str, Option<Value>); 3] {
        let pid = self.header.as_ref().map_or(0, |header| header.pid).to_string();
        [
            ("event_type", Some(self.json(&format!("\"{kind}\"")))),
            ("pid", Some(self.json(&pid))),
            ("timestamp", Some(self.timestamp(time))),
        ]
    }

    /// Returns the kernel that got its stages from it.
    fn join(&mut self, fields: Value, content: Content, time: f64) -> Option<usize> {
        let (whole, rank) = (&mut *self.whole, self.header.as_ref().and_then(|header| header.rank));
        let event = Event { line: self.line, occurrence: None, fields, content };
        let built = whole.joining.add(event, rank, true, &whole.interner.values, &mut whole.build);
        whole.beginnings.resize(whole.build.compilations.len(), (time, Compiler::Triton));
        built
    }

    pub fn kernel(&mut self, kernel: Kernel) -> Option<()> {
        let [source, frame] = [kernel.source, kernel.pt_info].map(|it| it.map(|it| self.json(&it.to_string())));
        let (metadata, definitions) = (self.known(Some(kernel.metadata))?, self.known(kernel.definitions));
        let paths = Some(self.json("{}"));
        let payload = self.object(&[
            ("metadata", Some(metadata)),
            ("file_path", paths),
            ("python_source", source),
            ("pt_info", frame),
            ("definitions", definitions),
        ]);
        let rest = [("stack", self.known(kernel.stack)), ("payload", Some(payload))];
        let fields = [&self.opening("compilation", kernel.time)[..], &rest].concat();
        let files = kernel
            .files
            .iter()
            .filter_map(|(name, id)| Some((name.clone(), self.texts.get(id.as_u64(), language_of(name))?)));
        let mut files = Vec::from_iter(files);
        let values = &self.whole.interner.values;
        if let Some(definitions) = definitions.filter(|_| values.parsed(metadata, "interpreted") == Some(true)) {
            let text = interpreted::program_text(values, definitions);
            files.push(("source".into(), self.whole.build.texts.add(&text, Language::Python)));
        }
        let content = Content::Compilation { files, code: self.texts.get(kernel.code, Language::Python) };
        let fields = self.object(&fields);
        if let Some(at) = self.join(fields, content, kernel.time) {
            let cubin = kernel.cubin.and_then(|packed| self.cubin(&packed));
            let compilation = &mut self.whole.build.compilations[at];
            compilation.stages.iter_mut().for_each(|stage| stage.location = location(self.source, Some(self.line)));
            (compilation.status, compilation.error) = (kernel.status, kernel.error);
            compilation.error_place = kernel.place.map(|(file, line)| SourcePlace { file: file.into(), line });
            compilation.jit.as_mut()?.cubin = cubin;
        }
        Some(())
    }

    fn cubin(&mut self, packed: &str) -> Option<CubinUsage> {
        let usage = unpack(packed, self.source.limits().record_size).as_deref().and_then(read_cubin);
        if usage.is_none() {
            self.findings.push(unreadable_cubin().at(self.source.path(), Some(self.line)));
        }
        usage
    }

    /// The kernel of the launch that has this site and time, and that launch's position in it.
    fn launch_at(&mut self, site: u64, time: f64) -> Option<(&mut JitKernel, usize)> {
        let timestamp = self.timestamp(time);
        let metadata = self.known(self.whole.interner.values.parsed(self.known(Some(site))?, "kernel"))?;
        let rank = self.header.as_ref()?.rank;
        let whole = &mut *self.whole;
        let values = &whole.interner.values;
        let jit =
            whole.build.compilations[whole.joining.position_of(rank, values.get(metadata, "hash")?)?].jit.as_mut()?;
        let position =
            jit.launches.iter().rposition(|launch| values.get(launch.fields, "timestamp") == Some(timestamp))?;
        Some((jit, position))
    }

    pub fn refusal(&mut self, site: u64, time: f64, reason: String) -> Option<()> {
        let (jit, position) = self.launch_at(site, time)?;
        let role = jit.launches.remove(position).role;
        jit.refusals.push(Refusal { reason, role });
        Some(())
    }

    pub fn result(&mut self, site: u64, time: f64, arguments: &Json) -> Option<()> {
        let arguments = self.json(&arguments.to_string());
        let (jit, position) = self.launch_at(site, time)?;
        jit.launches[position].arguments_after = Some(arguments);
        Some(())
    }

    pub fn tuning(&mut self, mut fields: Map<String, Json>) {
        fields.insert("event_type".into(), "autotune".into());
        let fields = self.json(&Json::Object(fields).to_string());
        self.join(fields, Content::Autotune, 0.0);
    }

    fn argument(&mut self, text: &str) -> Option<Value> {
        Some(match text.as_bytes().first()? {
            b'{' => self.json(text),
            b'[' => {
                let (layout, address): (u64, u64) = serde_json::from_str(text).ok()?;
                let (layout, address) = (self.known(Some(layout))?, self.json(&format!("\"{address:#x}\"")));
                self.whole.interner.values.with_field(layout, "data_ptr", address)
            }
            _ => self.json(&format!(r#"{{"type":"int","value":{text}}}"#)),
        })
    }

    pub fn launch(&mut self, line: &str) -> Option<()> {
        let launch: Launch = serde_json::from_str(line).ok()?;
        let (site, values) = (self.known(Some(launch.site))?, &self.whole.interner.values);
        let (metadata, stack) = (self.known(values.parsed(site, "kernel"))?, self.known(values.parsed(site, "stack")));
        let (name, stream) = (values.get(metadata, "name"), values.get(site, "stream"));
        let names: Vec<String> = values.parsed(site, "names")?;
        let names = Vec::from_iter(names.into_iter().map(|name| Json::from(name).to_string()));
        let arguments = names
            .iter()
            .zip(launch.args)
            .map(|(name, it)| Some((&name[1..name.len() - 1], Some(self.argument(it.get())?))));
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        let rest = [
            ("stack", stack),
            ("name", name),
            ("stream", stream),
            ("grid", Some(self.json(launch.grid.get()))),
            ("compilation_metadata", Some(metadata)),
            ("extracted_args", Some(self.object(&arguments))),
        ];
        let fields = [&self.opening("launch", launch.time)[..], &rest].concat();
        let fields = self.object(&fields);
        self.join(fields, Content::Launch, launch.time);
        Some(())
    }
}
