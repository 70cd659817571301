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
        "`product` needs 196,608 bytes of Vec, and a2a3 has 188,416. Live at the `mul` on IR line 12, whose result reuses \
         the bytes of `left__tile`: `left__tile` (98,304) and `right__tile` (98,304)."
    );
    let location = &folder.finding("memory-overflow").unwrap()["location"];
    assert_contains(&location["file"], "kernel.py");
    let source =
        std::fs::read_to_string(crate::support::repository().join("crates/cli/tests/recorded/oversize/kernel.py"))
            .unwrap();
    assert_contains(source.lines().nth(location["line"].as_u64().unwrap() as usize - 1).unwrap(), "pl.mul(");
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
        let scratch = format!("work: [4, 16]@{address} = pl.tile.create([4, 16], pl.FP32)");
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
    assert_eq!(
        clobbers(&["kept: [1, 8]@0 = pl.tile.load(x)", "m: [1, 8]@0 = pl.tile.move(kept, pl.Mem.Vec)", read]),
        json!([])
    );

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

/// Reads `pool`, which has 8 rows of 32 bytes, a row a trip; and overwrites one of its rows in each trip.
fn row_by_row(range: &str, row: &str, overwritten_row: u32) -> Vec<String> {
    let body = [
        "pool: [8, 8]@0 = pl.tile.load(x)",
        &format!("for i in pl.range({range}):"),
        &format!("    at = {row}"),
        "    row: [1, 8]@0 = pl.tile.slice(pool, [1, 8], [at, 0])",
        &format!("    twice: [1, 8]@{} = pl.tile.muls(row, 2.0)", overwritten_row * 32),
        "    pl.tile.store(twice, [i, 0], x)",
    ];
    kernel(&body).codes("memory case --platform a2a3")
}

#[test]
fn a_clobber_needs_bytes_that_a_later_trip_really_reads() {
    for (range, row, overwritten_row) in
        [("8", "i", 0), ("n", "i", 0), ("4", "2 * i", 3), ("4", "i", 5), ("7, -1, -1", "i", 7), ("5000", "i % 2", 2)]
    {
        assert_eq!(row_by_row(range, row, overwritten_row), [""; 0], "{range}; {row}; {overwritten_row}");
    }
    for (range, row, overwritten_row) in [
        ("8", "i", 1),
        ("n", "i", 7),
        ("1024", "i // 128", 6),
        ("4", "2 * i", 4),
        ("7, -1, -1", "i", 0),
        ("5000", "i % 2", 0),
    ] {
        assert_eq!(row_by_row(range, row, overwritten_row), ["memory-clobber"], "{range}; {row}; {overwritten_row}");
    }
}

#[test]
fn an_offset_that_comes_from_data_is_neither_an_error_nor_passed() {
    assert_eq!(row_by_row("8", "pl.tensor.read(x, [i])", 0), ["possible-clobber"]);
    assert_eq!(row_by_row("n", "i // 128", 6), ["possible-clobber"]);
    // If the whole tile is lost, it does not matter which row is read.
    let body = [
        "pool: [8, 8]@0 = pl.tile.load(x)",
        "other: [8, 8]@0 = pl.tile.load(x)",
        "row: [1, 8]@512 = pl.tile.extract(pool, n, 0, [1, 8])",
    ];
    assert_eq!(clobbers(&body), json!([[7, 8]]));
}

#[test]
fn bytes_that_are_written_again_or_never_read_are_no_clobber() {
    let (pool, stray) = ("pool: [2, 8]@0 = pl.tile.load(x)", "stray: [1, 8]@32 = pl.tile.load(x)");
    let refilled = |row: u32| {
        let assemble = format!("whole: [2, 8]@0 = pl.tile.assemble(pool, fresh, [{row}, 0])");
        clobbers(&[pool, stray, "fresh: [1, 8]@64 = pl.tile.load(x)", &assemble, "pl.tile.store(whole, [0, 0], x)"])
    };
    assert_eq!([refilled(1), refilled(0)], [json!([]), json!([[7, 10]])]);
    let element = |row: u32| clobbers(&[pool, stray, &format!("value = pl.tile.read(pool, [{row}, 3])")]);
    assert_eq!([element(0), element(1)], [json!([]), json!([[7, 8]])]);
    let in_trip = |trip: u32| {
        clobbers(&[
            pool,
            "for i in pl.range(4):",
            "    pl.tile.store(pool, [0, 0], x)",
            &format!("    if i == {trip}:"),
            &format!("        {stray}"),
        ])
    };
    assert_eq!([in_trip(3), in_trip(2)], [json!([]), json!([[10, 8]])]);
}

const IN_BUFFER_IR: &str = "# pypto.program: p
@pl.program
class p:
    @pl.function(type=pl.FunctionType.AIV)
    def f(x, n):
        m_buffer: pypto.ir.BufferType([1, 8], pypto.ir.DataType.FP32, pypto.ir.MemorySpace.Vec) = pl.buffer.alloc([], 0)
        pl.buffer.neg(m_buffer, m_buffer)
";

#[test]
fn a_last_snapshot_without_the_tiles_hides_no_clobber() {
    let body = ["kept: [1, 8]@0 = pl.tile.load(x)", "b: [1, 8]@0 = pl.tile.load(x)", "pl.tile.store(kept, [0, 0], x)"];
    let last = AFTER_ALLOCATION.replace("35_after_AllocateMemoryAddr", "36_after_LowerTileToBuffer");
    let without_f = "# pypto.program: p\n@pl.program\nclass p:\n    @pl.function(type=pl.FunctionType.AIV)\n    def g(x):\n        pass\n";
    for text in [IN_BUFFER_IR, without_f] {
        let folder = kernel(&body);
        folder.write(&last, text);
        for command in ["memory case --platform a2a3", "summary case"] {
            let codes = folder.codes(command);
            assert!(codes.contains(&"memory-clobber".into()) && codes.contains(&"not-checked".into()), "{codes:?}");
        }
    }
    let alone = Folder::new();
    alone.write(&last, IN_BUFFER_IR);
    assert!(alone.finding("unchecked-memory").is_some());
    assert_eq!(alone.ask("memory case")["memory"][0]["peak_bytes"], 32);
}

#[test]
fn a_plan_with_countless_overlaps_says_that_it_was_not_checked_to_its_end() {
    let codes = |spacing: usize| {
        let loads = (0..100).map(|tile| format!("t{tile}: [1, 8]@{} = pl.tile.load(x)", tile * spacing));
        let stores = (0..100).map(|tile| format!("pl.tile.store(t{tile}, [0, 0], x)"));
        let body: Vec<String> = loads.chain(stores).collect();
        let mut codes =
            kernel(&body.iter().map(String::as_str).collect::<Vec<_>>()).codes("memory case --platform a2a3");
        codes.dedup();
        codes
    };
    assert_eq!(codes(0), ["memory-clobber", "unchecked-memory"]);
    assert_eq!(codes(32), [""; 0]);
}

#[test]
fn windows_are_followed_through_reshapes_and_branches() {
    let after_reshape = |address: u32| {
        clobbers(&[
            "pool: [8, 16]@0 = pl.tile.load(x)",
            "top: [4, 16]@0 = pl.tile.slice(pool, [4, 16], [0, 0])",
            "narrow: [8, 8]@0 = pl.tile.reshape(top, [8, 8])",
            "row: [1, 8]@0 = pl.tile.slice(narrow, [1, 8], [3, 0])",
            &format!("stray: [1, 8]@{address} = pl.tile.load(x)"),
            "pl.tile.store(row, [0, 0], x)",
        ])
    };
    assert_eq!([after_reshape(96), after_reshape(192)], [json!([[10, 11]]), json!([])]);
    let in_second_arm = |address: u32| {
        clobbers(&[
            "pool: [2, 8]@0 = pl.tile.load(x)",
            "if n > 0:",
            "    first: [1, 8]@0 = pl.tile.slice(pool, [1, 8], [0, 0])",
            "    chosen = pl.yield_(first)",
            "else:",
            "    second: [1, 8]@32 = pl.tile.slice(pool, [1, 8], [1, 0])",
            &format!("    stray: [1, 8]@{address} = pl.tile.load(x)"),
            "    chosen = pl.yield_(second)",
            "pl.tile.store(chosen, [0, 0], x)",
        ])
    };
    assert_eq!([in_second_arm(32), in_second_arm(0)], [json!([[12, 14]]), json!([])]);
}

#[test]
fn a_window_covers_only_valid_rows_and_follows_the_fractals_of_mat() {
    let count = |body: &[&str], from: &str, to: &str| {
        let folder = kernel(body);
        folder.write(AFTER_ALLOCATION, folder.read(AFTER_ALLOCATION).replace(from, to));
        folder.codes("memory case --platform a2a3").iter().filter(|code| *code == "memory-clobber").count()
    };
    // In Mat, FP32 is stored in strips of 8 columns, so the second 512 bytes hold columns 8 to 15.
    let extracted_from = |column: u32| {
        let extract = format!("part: [16, 8]@4096 = pl.tile.extract(pool, 0, {column}, [16, 8])");
        let body = ["pool: [16, 16]@0 = pl.tile.load(x)", "stray: [1, 8]@512 = pl.tile.load(x)", &extract];
        count(&body, "Mem.Vec", "Mem.Mat")
    };
    assert_eq!([extracted_from(0), extracted_from(8)], [0, 1]);
    let stored_with = |valid_rows: u32| {
        let body = [
            "pool: [8, 8]@0 = pl.tile.full([8, 8])",
            "stray: [1, 8]@160 = pl.tile.load(x)",
            "pl.tile.store(pool, [0, 0], x)",
        ];
        count(&body, "] = pl.tile.full", &format!(", pl.TileView(valid_shape=[{valid_rows}, 8])] = pl.tile.full"))
    };
    assert_eq!([stored_with(5), stored_with(6)], [0, 1]);
}
