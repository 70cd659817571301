//! The task graph: layers of a decoder, with the faults that a tuner meets. `qkv_proj` leaves a last wave of two,
//! the cache update is a chain of tiny tasks, and one vector half of attention does most of the work.

pub const SLICES_PER_LAYER: usize = 432;

/// Names and typical durations in µs. A function's id is its position.
pub const FUNCTIONS: [(&str, f64); 16] = [
    ("rms_norm", 6.0),
    ("qkv_proj", 21.0),
    ("rope", 5.0),
    ("kv_append", 1.4),
    ("attention_aic", 38.0),
    ("attention_aiv", 58.0),
    ("merge_heads", 7.0),
    ("out_proj", 15.0),
    ("add_norm", 8.0),
    ("gate_proj", 23.0),
    ("up_proj", 22.0),
    ("swiglu", 9.0),
    ("down_proj", 19.0),
    ("residual_add", 5.0),
    ("gated_aic", 24.0),
    ("gated_aiv", 29.0),
];

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub id: u64,
    /// For the cube core and the two vector cores.
    pub kernels: [Option<usize>; 3],
    /// 0 for an allocation.
    pub blocks: usize,
    /// The allocation that owns its output.
    pub owner: Option<usize>,
    /// Tasks whose output it reads.
    pub inputs: Vec<usize>,
    /// Declared dependencies.
    pub after: Vec<usize>,
    pub early_dispatch: bool,
}

impl Task {
    pub fn width(&self) -> usize {
        self.kernels.iter().flatten().count()
    }
}

struct Builder {
    tasks: Vec<Task>,
    slices_left: usize,
    submitted: [u64; 3],
    owner: Option<usize>,
}

fn function(name: &str) -> Option<usize> {
    FUNCTIONS.iter().position(|(known, _)| *known == name)
}

impl Builder {
    fn push(&mut self, ring: usize, task: Task) -> usize {
        self.tasks.push(Task { id: (ring as u64) << 32 | self.submitted[ring], ..task });
        self.submitted[ring] += 1;
        self.tasks.len() - 1
    }

    /// `None` once the run has as many slices as were asked for.
    fn submit(&mut self, names: [&str; 3], blocks: usize, inputs: &[usize]) -> Option<usize> {
        let mut task = Task { kernels: names.map(function), owner: self.owner, ..Task::default() };
        if task.width() > self.slices_left {
            task.kernels = [function("attention_aic"), None, None];
        }
        task.blocks = Some(blocks.min(self.slices_left / task.width())).filter(|&blocks| blocks > 0)?;
        // A barrier has no output to read.
        (task.inputs, task.after) = inputs.iter().partition(|&&input| self.tasks[input].width() > 0);
        self.slices_left -= task.blocks * task.width();
        Some(self.push(2, task))
    }

    fn cube(&mut self, name: &str, inputs: &[usize]) -> Option<usize> {
        self.submit([name, "", ""], 1, inputs)
    }

    fn vector(&mut self, name: &str, blocks: usize, inputs: &[usize]) -> Option<usize> {
        self.submit(["", name, ""], blocks, inputs)
    }

    fn barrier(&mut self, after: Vec<usize>) -> usize {
        self.push(1, Task { blocks: 1, after, ..Task::default() })
    }

    fn layer(&mut self, previous: &[usize]) -> Option<usize> {
        (self.slices_left > 0).then_some(())?;
        self.owner = Some(self.push(1, Task::default()));
        let normed = self.vector("rms_norm", 16, previous)?;
        let qkv = (0..50).map(|_| self.cube("qkv_proj", &[normed])).collect::<Option<Vec<_>>>()?;
        qkv.iter().for_each(|&task| self.tasks[task].early_dispatch = true);
        let mut rotated = qkv.chunks(5).map(|heads| self.vector("rope", 1, heads)).collect::<Option<Vec<_>>>()?;
        let mut cache = self.vector("kv_append", 1, &rotated)?;
        for _ in 0..3 {
            // The cache outlives the layer, so no allocation owns it.
            self.tasks[cache].owner = None;
            cache = self.vector("kv_append", 1, &[cache])?;
        }
        self.tasks[cache].owner = None;
        rotated.push(cache);
        let attention = self.submit(["attention_aic", "attention_aiv", "attention_aiv"], 24, &rotated)?;
        let merged = self.vector("merge_heads", 16, &[attention])?;
        let projected = (0..24).map(|_| self.cube("out_proj", &[merged])).collect::<Option<_>>()?;
        let projected = self.barrier(projected);
        let normed = self.vector("add_norm", 16, &[projected])?;
        let mut gated = Vec::new();
        for _ in 0..48 {
            let (gate, up) = (self.cube("gate_proj", &[normed])?, self.cube("up_proj", &[normed])?);
            gated.push(self.vector("swiglu", 1, &[gate, up])?);
        }
        let down = gated.iter().map(|&input| self.cube("down_proj", &[input])).collect::<Option<_>>()?;
        let down = self.barrier(down);
        self.vector("residual_add", 32, &[down, normed])
    }
}

/// Tasks in the order of submission, with exactly `slices` slices among them.
pub fn decoder(slices: usize) -> Vec<Task> {
    let mut builder = Builder { tasks: Vec::new(), slices_left: slices, submitted: [0; 3], owner: None };
    let mut previous = Vec::new();
    while let Some(output) = builder.layer(&previous) {
        previous = vec![output];
    }
    builder.tasks
}

/// The tasks that `examples/feed-forward/kernel.py` submits.
pub fn feed_forward() -> Vec<Task> {
    let mut builder = Builder { tasks: Vec::new(), slices_left: usize::MAX, submitted: [0; 3], owner: None };
    builder.owner = Some(builder.push(1, Task::default()));
    let normed = Vec::from_iter(builder.vector("rms_norm", 4, &[]));
    let gated =
        Vec::from_iter((0..8).filter_map(|_| builder.submit(["gated_aic", "gated_aiv", "gated_aiv"], 1, &normed)));
    (0..2).for_each(|_| _ = builder.cube("down_proj", &gated));
    builder.tasks
}
