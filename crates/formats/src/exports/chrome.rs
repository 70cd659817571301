//! The Chrome trace format, which Perfetto opens. Times come in nanoseconds, and are written exactly.

use std::borrow::Cow;
use std::io::{self, Write};

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub struct Thread {
    pub process: usize,
    pub id: usize,
}

type Rename = Box<dyn Fn(&str) -> Cow<'_, str>>;

pub struct ChromeWriter<W> {
    /// Every name goes through this before it is written.
    pub rename: Rename,
    out: W,
    events: usize,
    flows: usize,
}

fn micros(nanos: i64) -> String {
    format!("{}{}.{:03}", if nanos < 0 { "-" } else { "" }, nanos.abs() / 1000, nanos.abs() % 1000)
}

impl<W: Write> ChromeWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        Ok(ChromeWriter { rename: Box::new(|name| name.into()), out, events: 0, flows: 0 })
    }

    fn event(&mut self, phase: char, name: &str, Thread { process, id }: Thread, rest: &str) -> io::Result<()> {
        let (comma, name) = (if self.events > 0 { "," } else { "" }, Value::from((self.rename)(name)));
        self.events += 1;
        write!(self.out, "{comma}\n{{\"ph\":\"{phase}\",\"name\":{name},\"pid\":{process},\"tid\":{id},{rest}}}")
    }

    /// Names a `process` or a `thread`, and keeps it in the order of its number.
    fn describe(&mut self, what: &str, thread: Thread, name: &str, order: usize) -> io::Result<()> {
        self.event(
            'M',
            &format!("{what}_name"),
            thread,
            &format!("\"args\":{}", json!({ "name": (self.rename)(name) })),
        )?;
        self.event('M', &format!("{what}_sort_index"), thread, &format!("\"args\":{{\"sort_index\":{order}}}"))
    }

    pub fn process(&mut self, process: usize, name: &str) -> io::Result<()> {
        self.describe("process", Thread { process, id: 0 }, name, process)
    }

    pub fn thread(&mut self, thread: Thread, name: &str) -> io::Result<()> {
        self.describe("thread", thread, name, thread.id)
    }

    /// Without an `end`, it is a slice that never ended.
    pub fn slice(
        &mut self,
        thread: Thread,
        (name, category): (&str, Option<&str>),
        start: i64,
        end: Option<i64>,
        arguments: &Value,
    ) -> io::Result<()> {
        let category = category.map_or(String::new(), |category| format!("\"cat\":{},", Value::from(category)));
        let duration = end.map_or(String::new(), |end| format!("\"dur\":{},", micros(end - start)));
        let rest = format!("{category}\"ts\":{},{duration}\"args\":{arguments}", micros(start));
        self.event(if end.is_some() { 'X' } else { 'B' }, name, thread, &rest)
    }

    pub fn instant(&mut self, thread: Thread, name: &str, time: i64, arguments: &Value) -> io::Result<()> {
        self.event('i', name, thread, &format!("\"ts\":{},\"s\":\"t\",\"args\":{arguments}", micros(time)))
    }

    pub fn sample(&mut self, process: usize, counter: &str, time: i64, value: f64) -> io::Result<()> {
        let rest = format!("\"ts\":{},\"args\":{}", micros(time), json!({ "value": value }));
        self.event('C', counter, Thread { process, id: 0 }, &rest)
    }

    /// From the slice around one time to that around another or, with `binds_next`, the first after it.
    pub fn flow(&mut self, name: &str, [from, to]: [(Thread, i64); 2], binds_next: bool) -> io::Result<()> {
        self.flows += 1;
        let (id, binding) = (self.flows, if binds_next { "" } else { ",\"bp\":\"e\"" });
        self.event('s', name, from.0, &format!("\"ts\":{},\"cat\":\"flow\",\"id\":{id}", micros(from.1)))?;
        self.event('f', name, to.0, &format!("\"ts\":{},\"cat\":\"flow\",\"id\":{id}{binding}", micros(to.1)))
    }

    pub fn finish(mut self) -> io::Result<()> {
        writeln!(self.out, "\n]}}")
    }
}
