//! A trace of a training job, laid out as PyTorch's profiler writes it.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;

const HOST: u64 = 4100;
const COMPUTE_STREAM: u64 = 7;
const COMMUNICATION_STREAM: u64 = 20;
const LAYERS: usize = 24;
const START_NANOS: u64 = 1_400_000_000_000_000;

struct Operator {
    outer: &'static str,
    inner: &'static str,
    kernel: &'static str,
    nanos: u64,
}

const OPERATORS: [Operator; 4] = [
    Operator {
        outer: "aten::linear",
        inner: "aten::mm",
        kernel: "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_warpgroupsize1x1x1_execute_kernel",
        nanos: 60_000,
    },
    Operator {
        outer: "aten::layer_norm",
        inner: "aten::native_layer_norm",
        kernel: "void at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>(int, float, c10::BFloat16 const*)",
        nanos: 6_000,
    },
    Operator {
        outer: "aten::softmax",
        inner: "aten::_softmax",
        kernel: "void (anonymous namespace)::softmax_warp_forward<float, float, float, 9, false>(float*, float const*)",
        nanos: 9_000,
    },
    Operator {
        outer: "aten::add",
        inner: "aten::add_",
        kernel: "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::BFloat16>, \
                 std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<c10::BFloat16>, std::array<char*, 3ul>)",
        nanos: 3_000,
    },
];
const ALL_REDUCE: Operator = Operator {
    outer: "c10d::allreduce_",
    inner: "record_param_comms",
    kernel: "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    nanos: 700_000,
};

struct Recorder<W> {
    out: W,
    random: Rng,
    /// The host's clock, and the time at which the GPU's queue is empty. Both are nanoseconds.
    host: u64,
    gpu: u64,
    last_id: u64,
}

fn micros(nanos: u64) -> String {
    format!("{}.{:03}", nanos / 1000, nanos % 1000)
}

/// Each step launches about a hundred kernels and an all-reduce, and then waits for the GPU.
pub fn write_kineto_trace(file: &Path, steps: usize) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    write!(
        out,
        r#"{{
  "schemaVersion": 1,
  "metadata": {{"synthetic": true}},
  "deviceProperties": [{{"id": 0, "name": "Invented GPU"}}],
  "distributedInfo": {{"backend": "nccl", "rank": 0}},
  "traceEvents": [
  {{"name": "process_name", "ph": "M", "ts": {}, "pid": {HOST}, "tid": 0, "args": {{"name": "python"}}}}"#,
        micros(START_NANOS)
    )?;
    let random = Rng::with_seed(0);
    let mut recorder = Recorder { out, random, host: START_NANOS, gpu: START_NANOS, last_id: 0 };
    for step in 0..steps {
        recorder.step(step)?;
    }
    writeln!(recorder.out, "\n  ]\n}}")?;
    recorder.out.flush()
}

impl<W: Write> Recorder<W> {
    fn step(&mut self, number: usize) -> io::Result<()> {
        let start = self.host;
        for layer in 0..LAYERS {
            for operator in &OPERATORS {
                self.operator(operator, 512 << (layer % 3), COMPUTE_STREAM)?;
            }
        }
        self.operator(&ALL_REDUCE, 4096, COMMUNICATION_STREAM)?;
        let wait = (self.host, self.host.max(self.gpu) + 4_000);
        let id = self.next_id();
        let arguments = format!(r#""External id": {id}, "cbid": 165, "correlation": {id}"#);
        self.complete("cuda_runtime", "cudaDeviceSynchronize", (HOST, HOST), wait, &arguments)?;
        self.host = wait.1 + 150_000;
        let arguments = format!(r#""External id": {}"#, self.next_id());
        self.complete(
            "user_annotation",
            &format!("ProfilerStep#{number}"),
            (HOST, HOST),
            (start, self.host),
            &arguments,
        )?;
        self.host += 1_000;
        Ok(())
    }

    fn operator(&mut self, operator: &Operator, width: u64, stream: u64) -> io::Result<()> {
        let start = self.host + self.random.u64(1_000..6_000);
        let launch = (start + 6_000, start + 10_000);
        self.host = launch.1 + 3_000;
        for (name, inset) in [(operator.outer, 0), (operator.inner, 1_000)] {
            let id = self.next_id();
            let arguments = format!(
                r#""External id": {id}, "Record function id": 0, "Concrete Inputs": ["", ""], "Input type": ["c10::BFloat16", "c10::BFloat16"], "Input Strides": [[{width}, 1], [{width}, 1]], "Input Dims": [[2048, {width}], [{width}, {width}]], "Ev Idx": {id}"#
            );
            self.complete("cpu_op", name, (HOST, HOST), (start + inset, self.host - inset), &arguments)?;
        }

        let id = self.last_id;
        let arguments = format!(r#""External id": {id}, "cbid": 211, "correlation": {id}"#);
        self.complete("cuda_runtime", "cudaLaunchKernel", (HOST, HOST), launch, &arguments)?;
        self.flow("s", (HOST, HOST), launch.0)?;

        let kernel_start = self.gpu.max(launch.1) + 1_000;
        self.gpu = kernel_start + operator.nanos * self.random.u64(95..105) / 100;
        let arguments = format!(
            r#""External id": {id}, "queued": 0, "device": 0, "context": 1, "stream": {stream}, "correlation": {id}, "registers per thread": 32, "shared memory": 0, "blocks per SM": 4.0, "warps per SM": 16.0, "grid": [{width}, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 25"#
        );
        self.complete("kernel", operator.kernel, (0, stream), (kernel_start, self.gpu), &arguments)?;
        self.flow("f", (0, stream), kernel_start)
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn complete(
        &mut self,
        category: &str,
        name: &str,
        (pid, tid): (u64, u64),
        (start, end): (u64, u64),
        arguments: &str,
    ) -> io::Result<()> {
        write!(
            self.out,
            r#",
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
    "ts": {}, "dur": {},
    "args": {{
      {arguments}
    }}
  }}"#,
            micros(start),
            micros(end - start)
        )
    }

    fn flow(&mut self, phase: &str, (pid, tid): (u64, u64), time: u64) -> io::Result<()> {
        let binding = if phase == "f" { r#", "bp": "e""# } else { "" };
        write!(
            self.out,
            r#",
  {{
    "ph": "{phase}", "id": {}, "pid": {pid}, "tid": {tid}, "ts": {},
    "cat": "ac2g", "name": "ac2g"{binding}
  }}"#,
            self.last_id,
            micros(time)
        )
    }
}
