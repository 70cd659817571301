use serde_json::{Value, json};

use crate::recorded::{AFTER_ALLOCATION, AFTER_REUSE};
use crate::support::{Folder, assert_contains, items, pick, row};

/// A lone snapshot of one vector function, whose body starts on line 6. `@64` after a shape stands for a MemRef.
fn kernel(body: &[&str]) -> Folder {
    let spelt = |line: &&str| {
        let Some((name, rest)) = line.split_once(": [") else { return format!("        {line}\n") };
        let (shape, rest) = rest.split_once("]@").unwrap();
        let (address, value) = rest.split_once(" = ").unwrap();
        let size = shape.split(", ").map(|extent| extent.parse::<u64>().unwrap()).product::<u64>() * 4;
        let memref = format!("pl.MemRef(m, pl.const({address}, pl.INT64), {size})");
        format!("        {name}: pl.Tile[[{shape}], pl.FP32, {memref}, pl.Mem.Vec] = {value}\n")
    };
    let heading =
        "# pypto.program: p\n@pl.program\nclass p:\n    @pl.function(type=pl.FunctionType.AIV)\n    def f(x, n):\n";
    let folder = Folder::new();
    folder.write(AFTER_ALLOCATION, heading.to_owned() + &body.iter().map(spelt).collect::<String>());
    folder
}

/// Each clobber's writing and reading line.
fn clobbers(body: &[&str]) -> Value {
    pick(&kernel(body).ask("memory case")["memory"][0]["clobbers"], &["write_line", "read_line"])
}

#[test]
fn a_map_has_each_space_with_its_capacity_rings_and_layouts() {
    let folder = Folder::recorded("feed-forward");
    let answer = folder.ask("memory case --function gated");
    assert_eq!(
        pick(&answer["memory"], &["function", "space", "limit_bytes"]),
        json!([
            ["gated_aic", "Mat", 524288],
            ["gated_aic", "Left", 65536],
            ["gated_aic", "Right", 65536],
            ["gated_aic", "Acc", 131072],
            ["gated_aiv", "Vec", 188416]
        ])
    );
    let (accumulator, vector) = (&answer["memory"][3]["buffers"][0], &answer["memory"][4]);
    assert_eq!(
        pick(&json!([accumulator]), &["blayout", "slayout", "fractal"]),
        json!([["col_major", "row_major", 1024]])
    );
    assert_eq!(pick(&vector["reserved"], &["offset", "size"]), json!([[0, vector["buffers"][0]["offset"]]]));
    assert_eq!(answer["findings"], json!([]));
    assert_eq!(folder.ask("memory case --platform a5sim --space vec")["memory"][0]["limit_bytes"], 245760);
    insta::assert_snapshot!(folder.text("memory case --function rms_norm"));
}

#[test]
fn buffers_laid_end_to_end_come_to_what_the_compiler_allocates() {
    let folder = Folder::recorded("feed-forward");
    let peaks = |stage: &str| {
        pick(
            &folder.ask(&format!("memory case --stage {stage}"))["memory"],
            &["function", "space", "peak_bytes", "peak_live_bytes"],
        )
    };
    assert_eq!(peaks("MemoryReuse"), peaks("AllocateMemoryAddr"));
    assert_contains(folder.refusal("memory case --stage ConvertToSSA"), "they get one from `InitMemRef`");
}

#[test]
fn a_real_miscompile_is_found_where_it_first_appears() {
    let folder = Folder::recorded("rotation");
    let finding = folder.finding("memory-clobber").unwrap();
    assert_contains(
        &finding["message"],
        "line 19 overwrites `mem_vec_4` with `ahead__ssa_v3_mv`, and line 20 still reads it as `behind__ssa_v3`",
    );
    assert_eq!(finding["location"], json!({ "file": format!("case/{AFTER_REUSE}"), "line": 19 }));
    assert_eq!(folder.run("memory case --strict").status.code(), Some(1));
    // With the two moves in the other order, the same program is right.
    for stage in items(&folder.stages("")).iter().skip(34).filter(|it| it["kind"] == "pass") {
        folder.rewrite(&stage["location"]["file"].as_str().unwrap()["case/".len()..], |text| {
            let mut lines: Vec<_> = text.split_inclusive('\n').collect();
            let first = lines.iter().position(|line| line.contains("pl.tile.move(")).unwrap();
            lines.swap(first, first + 1);
            lines.concat()
        });
    }
    assert_eq!(folder.codes("memory case --strict"), [""; 0]);
}

#[test]
fn an_overflow_names_the_function_and_the_tiles() {
    let folder = Folder::recorded("oversize");
    assert_eq!(folder.codes("passes case"), ["memory-overflow", "compile-failed"]);
    assert_eq!(
        folder.finding("memory-overflow").unwrap()["message"],
        "`product` needs 196,608 bytes of Vec, and a2a3 has 188,416. Live at the `mul` on line 12, whose result reuses \
         the bytes of `left__tile`: `left__tile` (98,304) and `right__tile` (98,304)."
    );
    assert_eq!(folder.codes("memory case --platform a5"), ["compile-failed"]);
    // Before reuse there are three buffers, but only the two that are live together count.
    assert!(!folder.codes("memory case --platform a5 --stage InitMemRef").contains(&"memory-overflow".into()));
}

#[test]
fn a_plan_that_the_compiler_accepted_rules_out_smaller_platforms() {
    for (rows, platform, limit) in [(46, "a2a3", 188416), (48, "a2a3", 196608), (60, "a5", 245760)] {
        let answer = kernel(&[&format!("a: [{rows}, 1024]@0 = pl.tile.load(x)")]).ask("memory case");
        assert_eq!(
            (&answer["plans"][0]["platform"], &answer["memory"][0]["limit_bytes"]),
            (&json!(platform), &json!(limit))
        );
        assert_eq!(pick(&answer["findings"], &["code"]), json!(["assumed-platform"]));
    }
}

#[test]
fn lifetimes_follow_loops_and_carries() {
    let answer = kernel(&[
        "bias: [1, 8]@0 = pl.tile.load(x)",
        "zero: [1, 8]@32 = pl.tile.full([1, 8])",
        "for i, (sum, k) in pl.range(4, init_values=(zero, 0)):",
        "    next: [1, 8]@32 = pl.tile.add(sum, bias)",
        "    total, j = pl.yield_(next, k)",
        "late: [1, 8]@0 = pl.tile.load(x)",
        "pl.tile.store(total, [0, 0], x)",
    ])
    .ask("memory case");
    let map = &answer["memory"][0];
    let lines = |name| pick(&json!([row(&map["buffers"], name)]), &["first_line", "last_line"])[0].take();
    assert_eq!([lines("bias"), lines("next"), lines("late")], [json!([6, 10]), json!([9, 12]), json!([11, 11])]);
    assert_eq!((&map["peak_live_bytes"], &map["clobbers"]), (&json!(64), &json!([])));
}

#[test]
fn scratch_windows_queues_and_updates_are_judged_by_their_bytes() {
    let (wide, read) = ("a: [4, 16]@0 = pl.tile.load(x)", "pl.tile.store(kept, [0, 0], x)");
    let with_scratch = |address: u32| {
        let scratch = format!("work: [4, 16]@{address} = pl.tile.create([4, 16])");
        clobbers(&[
            wide,
            "kept: [1, 8]@256 = pl.tile.load(x)",
            &scratch,
            "s: [4, 1]@1024 = pl.tile.row_sum(a, work)",
            read,
        ])
    };
    assert_eq!([with_scratch(256), with_scratch(512)], [json!([[9, 10]]), json!([])]);

    // The right half of each row is kept, so the left half of any row may be written.
    let beside_window = |address: u32| {
        clobbers(&[
            wide,
            "kept: [4, 8]@32 = pl.tile.slice(a, [4, 8], [0, 8])",
            &format!("b: [1, 8]@{address} = pl.tile.load(x)"),
            read,
        ])
    };
    assert_eq!([beside_window(224), beside_window(64)], [json!([[8, 9]]), json!([])]);

    assert_eq!(
        clobbers(&["kept: [1, 8]@0 = pl.tile.load(x)", "p: [1, 8]@0 = pl.tile.tpop_from_aic(split=0)", read]),
        json!([])
    );
    assert_eq!(clobbers(&["kept: [1, 8]@0 = pl.tile.load(x)", "pl.tile.write(kept, [0, 0], 1.0)", read]), json!([]));
    assert_eq!(clobbers(&["kept: [1, 8]@0 = pl.tile.load(x)", "m: [1, 8]@0 = pl.tile.move(kept)", read]), json!([]));

    let in_loop = |range: &str| {
        clobbers(&[
            "kept: [1, 8]@0 = pl.tile.load(x)",
            &format!("for i in pl.range({range}):"),
            &format!("    {read}"),
            "    b: [1, 8]@0 = pl.tile.load(x)",
        ])
    };
    assert_eq!([in_loop("n"), in_loop("2"), in_loop("1")], [json!([[9, 8]]), json!([[9, 8]]), json!([])]);
}

#[test]
fn what_cannot_be_parsed_is_reported_and_not_judged() {
    let body = [
        "kept: [1, 8]@0 = pl.tile.load(x)",
        "b: [1, 8]@0 = pl.tile.load(x)",
        "del b",
        "pl.tile.store(kept, [0, 0], x)",
    ];
    let folder = kernel(&body);
    assert_eq!(folder.codes("memory case --platform a2a3"), ["unparsed-ir"]);
    assert_eq!(folder.finding("unparsed-ir").unwrap()["location"]["line"], 8);
    assert_eq!(kernel(&[body[0], body[1], body[3]]).codes("memory case --platform a2a3"), ["memory-clobber"]);
}

#[test]
fn an_old_compilers_tensors_are_mapped_in_ddr() {
    let tensor = |id: u32| {
        format!("t{id}: pl.Tensor[[4, 8], pl.FP32, pl.MemRef(pl.MemorySpace.DDR, -1, 128, {id})] = pl.tensor.neg(t0)")
    };
    let answer = kernel(&[&tensor(0), &tensor(1)]).ask("memory case --platform a2a3");
    assert_eq!(pick(&answer["memory"], &["space", "limit_bytes", "peak_bytes"]), json!([["DDR", null, 256]]));
    assert_eq!(answer["findings"], json!([]));
}
