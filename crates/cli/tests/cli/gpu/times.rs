//! The answers of `gpu`, and its findings.

use serde_json::{Value, json};

use super::{TRACE, kernel, launch, on_gpu, on_host, one_rank, trace_of};
use crate::support::{Folder, assert_contains, items, pick, row};

const IDLE_PARTS: [&str; 4] = ["launched_late_us", "synchronised_us", "waiting_us", "unexplained_us"];

fn only_run(folder: &Folder) -> Value {
    folder.ask("gpu case")["runs"][0].clone()
}

#[test]
fn a_device_is_busy_or_idle_for_a_cause() {
    let run = only_run(&one_rank());
    let busy = ["span_us", "busy_us", "compute_us", "exposed_communication_us", "exposed_copy_us", "idle_us"];
    assert_eq!(pick(&run["devices"], &busy), json!([[2300.0, 680.0, 530.0, 140.0, 10.0, 1620.0]]));
    assert_eq!(pick(&run["devices"], &IDLE_PARTS), json!([[1545.0, 60.0, 15.0, 0.0]]));
    assert_eq!(
        pick(&run["gaps"], &["start_us", "duration_us", "cause", "next_operator", "synchronising_call", "host"]),
        json!([
            [485.0, 1550.0, "launched_late", "aten::mm", null, ["load_batch", "ProfilerStep#2"]],
            [410.0, 65.0, "synchronised", "aten::add", "cudaStreamSynchronize", ["ProfilerStep#1"]],
            [235.0, 5.0, "waiting", "triton_poi_fused_gelu_0", null, []]
        ])
    );
    assert_eq!(
        pick(&run["steps"], &["name", "host_us", "events", "span_us", "busy_us"]),
        json!([["ProfilerStep#1", 500.0, 5, 450.0, 380.0], ["ProfilerStep#2", 1900.0, 1, 300.0, 300.0]])
    );
}

#[test]
fn kernels_have_their_launch_shapes_and_operators_their_inputs() {
    let run = only_run(&one_rank());
    let gemm = row(&run["kernels"], "sgemm_128x64");
    assert_eq!(json!([gemm["count"], gemm["total_us"], gemm["operator"]]), json!([2, 500.0, "aten::mm"]));
    assert_eq!(
        pick(&gemm["launch_shapes"], &["grid", "block", "registers", "shared_bytes", "count", "total_us"]),
        json!([[[3, 1, 1], [128, 1, 1], 96, 4096, 1, 300.0], [[2, 1, 1], [128, 1, 1], 96, 4096, 1, 200.0]])
    );
    assert_eq!(
        row(&run["kernels"], "triton_poi_fused_gelu_0")["launch_shapes"][0]["inductor"],
        json!({ "kernel_file": "/tmp/torchinductor/ab/cabc.py", "num_warps": 4, "num_stages": 1, "kernel_kwargs": "XBLOCK=1024" })
    );
    assert_eq!(
        pick(&row(&run["operators"], "aten::mm")["shapes"], &["inputs", "gpu_us"]),
        json!([["Half[384, 64], Half[64, 64]", 300.0], ["Half[256, 64], Half[64, 64]", 200.0]])
    );
    assert!(items(&run["operators"]).iter().all(|operator| operator["name"] != "aten::linear"));
}

#[test]
fn the_text_has_a_table_for_each_question() {
    insta::assert_snapshot!(one_rank().text("gpu case"));
}

#[test]
fn a_short_name_keeps_the_function_and_its_operation() {
    let names = [
        (
            "void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<at::native::BinaryFunctor<float, \
             float, float, at::native::binary_internal::MulFunctor<float> > >(at::TensorIteratorBase&)::{lambda(int)#1}>(int)",
            "elementwise_kernel<MulFunctor>",
        ),
        ("void (anonymous namespace)::softmax_warp_forward<float, 9, false>(float*, MaxOps)", "softmax_warp_forward"),
        ("void cutlass::Kernel2<cutlass_80_gemm>(cutlass_80_gemm::Params)", "cutlass_80_gemm"),
        ("_ZN5aiter8fmha_fwdEPf", "fmha_fwd"),
        ("_Z99é", "_Z99é"),
        ("Memcpy DtoH (Device -> Pinned)", "Memcpy DtoH (Device -> Pinned)"),
        (&"é".repeat(70), &("é".repeat(63) + "…")),
    ];
    let run = only_run(&trace_of(&names.map(|(name, _)| kernel(name, [1, 2], 1))));
    for (name, short) in names {
        assert_eq!(row(&run["kernels"], name)["short_name"], short);
    }
}

#[test]
fn each_finding_has_its_cause_and_a_clean_twin() {
    let codes = |events: &[Value]| {
        let findings = trace_of(events).ask("gpu case")["findings"].clone();
        assert!(items(&findings).iter().all(|finding| finding["remedy"].is_string()));
        pick(&findings, &["code", "at_stake_us"])
    };
    // Ten kernels of 100 µs, back to back and launched early.
    let mut clean = vec![launch([1, 2], 1)];
    clean.extend((1..=10).map(|at| kernel(&format!("kernel{at}"), [100 * at, 100 * at + 100], 1)));
    let with = |more: &[Value]| codes(&[&clean, more].concat());
    assert_eq!(with(&[]), json!([]));

    let last = kernel("last", [1400, 1410], 2);
    let late = [last.clone(), launch([1390, 1400], 2)];
    assert_eq!(with(&late), json!([["gpu-launched-late", 300.0]]));
    let waiting_on =
        |thread| [&late[..], &[on_host("cuda_runtime", "hipDeviceSynchronize", thread, [5, 1105], 3)]].concat();
    assert_eq!(with(&waiting_on(1)), json!([["gpu-synchronised", 300.0]]));
    assert_eq!(with(&waiting_on(2)), json!([["gpu-launched-late", 300.0]]));
    let on_idle_gpu = on_host("cuda_runtime", "cudaFree", 1, [1105, 1385], 3);
    assert_eq!(with(&[&late[..], &[on_idle_gpu]].concat()), json!([["gpu-launched-late", 300.0]]));
    assert_eq!(with(&[last.clone(), launch([3, 4], 2)]), json!([["gpu-waiting", 300.0]]));
    assert_eq!(with(&[last]), json!([]));

    for (category, name, code) in
        [("kernel", "RCCL_sum", "exposed-communication"), ("gpu_memcpy", "Memcpy", "exposed-copies")]
    {
        assert_eq!(with(&[on_gpu(category, name, 8, [1000, 1400], 1)]), json!([[code, 300.0]]));
        assert_eq!(with(&[on_gpu(category, name, 8, [500, 900], 1)]), json!([]));
    }
    assert_eq!(with(&[kernel("large", [1100, 1500], 1)]), json!([["dominant-kernel", 400.0]]));
}

#[test]
fn a_copy_to_pageable_memory_synchronises() {
    let idle_after = |copy: &str| {
        let events = [
            on_host("cuda_runtime", "cudaMemcpyAsync", 1, [10, 105], 1),
            on_gpu("gpu_memcpy", copy, 7, [90, 100], 1),
            launch([120, 130], 2),
            kernel("next", [130, 140], 2),
        ];
        pick(&only_run(&trace_of(&events))["devices"], &IDLE_PARTS)
    };
    assert_eq!(idle_after("Memcpy DtoH (Device -> Pageable)"), json!([[0.0, 30.0, 0.0, 0.0]]));
    assert_eq!(idle_after("Memcpy DtoH (Device -> Pinned)"), json!([[30.0, 0.0, 0.0, 0.0]]));
}

#[test]
fn the_straggler_is_the_rank_that_communicates_least() {
    let folder = Folder::recorded("gpu");
    // The order must come from the times, and not from the names.
    folder.write("z.json", folder.read(TRACE)).remove(TRACE);
    let reply = folder.ask("gpu case");
    assert_eq!(
        pick(&reply["jobs"][0]["ranks"], &["rank", "is_straggler", "waited_for_us"]),
        json!([[0, true, 500.0], [1, false, -500.0]])
    );
    assert_eq!(pick(&reply["runs"], &["name"]), json!(["z.json", "rank1.json"]));
    assert_eq!(reply["findings"][0]["code"], "straggler-rank");
    assert_contains(&reply["findings"][0]["message"], "It idles 500 µs longer");
    assert_eq!(folder.ask("summary case")["gpu_jobs"], reply["jobs"]);
    assert_eq!(pick(&folder.ask("gpu case --run rank1.json")["runs"], &["rank"]), json!([1]));

    let even = folder.read("z.json").replace("\"rank\": 0", "\"rank\": 1");
    assert_eq!(folder.write("rank1.json", &even).finding("straggler-rank"), None);
    assert_eq!(folder.finding("not-analysed"), None);
    folder.write("rank1.json", even.replace("sgemm_128x64", "nccl_send"));
    assert_eq!(folder.finding("straggler-rank"), None);
    assert_contains(&folder.finding("not-analysed").unwrap()["message"], "different numbers");
}

#[test]
fn jobs_in_two_folders_are_kept_apart() {
    let folder = Folder::new();
    folder.copy("gpu", "monday").copy("gpu", "tuesday");
    assert_eq!(pick(&folder.ask("gpu case")["jobs"], &["name"]), json!(["monday", "tuesday"]));
    folder.copy("gpu/rank0.json", "monday/again.json");
    assert_eq!(pick(&folder.ask("gpu case")["jobs"], &["name"]), json!(["tuesday"]));
    assert_contains(&folder.finding("not-analysed").unwrap()["message"], "several traces");
}

#[test]
fn a_trace_without_gpu_events_says_so() {
    let folder = trace_of(&[on_host("cpu_op", "aten::mm", 1, [1, 5], 1)]);
    assert_contains(folder.refusal("gpu case"), "no GPU events");
    assert_contains(Folder::recorded("serving").refusal("gpu case"), "no GPU events");
    let reply = folder.copy("gpu/rank1.json", "other.json").ask("gpu case");
    assert_eq!(pick(&reply["runs"], &["name"]), json!(["other.json"]));
    assert_contains(&reply["findings"], "rank0.json is left out");
}

#[test]
fn a_damaged_trace_gives_what_it_holds() {
    let folder = one_rank();
    let whole = folder.read(TRACE);
    let cut_before = |word: &str| folder.write(TRACE, &whole[..whole.find(word).unwrap()]);
    let reply = cut_before("ncclDev").ask("gpu case");
    assert_eq!(
        json!([reply["runs"][0]["devices"][0]["busy_us"], reply["findings"][0]["code"]]),
        json!([220.0, "cut-off"])
    );
    assert_contains(cut_before("sgemm").refusal("gpu case"), "cut off");

    folder.write(TRACE, whole.replace("\"device\": 0", "\"blocks per SM\": inf, \"device\": 0"));
    assert_eq!(only_run(&folder)["devices"][0]["busy_us"], 680.0);
    folder.write(TRACE, whole.replacen("\"device\": 0", "\"device\": -1", 1));
    assert_eq!(only_run(&folder)["devices"][0]["busy_us"], 480.0);
    assert_eq!(folder.finding("invalid-records").unwrap()["count"], 1);
}

#[test]
fn a_trace_of_many_batches_keeps_every_launch_with_its_shape() {
    let folder = Folder::new();
    tilescope_synth::write_kineto_trace(&folder.write(TRACE, "").path(TRACE), 6).unwrap();
    let run = only_run(&folder);
    assert_eq!(
        json!([run["step_count"], run["events_without_launch"], run["without_operator_us"]]),
        json!([6, 0, 0.0])
    );
    assert_eq!(pick(&row(&run["operators"], "aten::mm")["shapes"], &["count"]), json!([48, 48, 48]));
}

#[test]
fn symmetric_memorys_collectives_are_communication_and_a_kernel_fused_around_one_is_not() {
    let names = ["multimem_all_reduce_kernel", "two_shot_all_reduce_kernel", "triton_poi_fused_all_reduce_0"];
    let events = Vec::from_iter(names.into_iter().zip(0..).map(|(name, at)| kernel(name, [at * 10, at * 10 + 10], 1)));
    assert_eq!(trace_of(&events).ask("gpu case")["runs"][0]["devices"][0]["exposed_communication_us"], 20.0);
}

#[test]
fn whole_numbers_may_have_a_point_or_quotes() {
    fn rewrite(value: &mut serde_json::Value, spell: fn(i64) -> serde_json::Value) {
        match value {
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, spell)),
            serde_json::Value::Object(fields) => {
                let numbers = fields.iter_mut().filter(|(key, _)| *key != "Input Dims");
                numbers.for_each(|(_, field)| rewrite(field, spell));
            }
            other => *other = other.as_i64().map_or(other.clone(), spell),
        }
    }
    let expected = super::one_rank().ask("gpu case")["runs"].clone();
    for spell in [|number| serde_json::json!(number as f64), |number: i64| serde_json::json!(number.to_string())] {
        let folder = super::one_rank();
        folder.edit(super::TRACE, |trace| rewrite(trace, spell));
        assert_eq!(folder.ask("gpu case")["runs"], expected);
    }
}
