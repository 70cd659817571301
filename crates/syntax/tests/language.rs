use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_syntax::{BinaryOperator, Expression, Program, StatementKind, UnaryOperator, parse, read_snapshot};

fn with_body(body: &str) -> Program {
    read_snapshot(&format!("@pl.program\nclass P:\n    @pl.function\n    def f(self):\n{body}\n"))
}

#[test]
fn every_recorded_snapshot_prints_back_byte_for_byte() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let dumps =
        ["examples/feed-forward", "crates/cli/tests/recorded/rotation"].map(|it| root.join(it).join("passes_dump"));
    let files: Vec<_> = dumps.iter().flat_map(|dump| dump.read_dir().unwrap()).map(|it| it.unwrap().path()).collect();
    assert_eq!(files.len(), 100);
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let program = parse(&text);
        assert_eq!((&program.problems[..], program.to_string()), (&[][..], text), "{}", file.display());
    }
}

#[test]
fn a_formatted_statement_knows_its_lines() {
    let program = with_body(
        "        # why\n        x: pl.Scalar[pl.INDEX] = pl.min(\n            1,\n            2,\n        )\n        return x",
    );
    let body = &program.functions[0].body;
    assert_eq!(Vec::from_iter(body.iter().map(|it| (it.lines.first, it.lines.last))), [(6, 9), (10, 10)]);
    assert_eq!(
        (body[0].heading(), &body[0].comments[..]),
        ("x: pl.Scalar[pl.INDEX] = pl.min(1, 2)".into(), &[" why".to_owned()][..])
    );
}

#[test]
fn the_forms_that_were_not_python_are_read() {
    let program = with_body(concat!(
        "        a: pl.Tile[[4, 64 // 2], pl.BFLOAT16, tile_view=pl.TileView(start_offset=<unsupported IRNode type>), ",
        "pl.MemRef(pl.MemorySpace.Vec, 512, 256, 7)] = pl.block.load(x, __list__(0, 0))\n",
        "        if n:\n            b = pl.tensor.and(x, x)\n        else:\n",
        "        c: pl.Tile[[1, 8], pl.FP32, pl.MemRef(-1, 32, 8), pl.Mem.Mat] = pl.tile.neg(a)",
    ));
    assert_eq!(program.problems, []);
    let body = &program.functions[0].body;
    assert_eq!(
        [body[0].heading(), body[2].heading()],
        [
            "a: pl.Tile[[4, 64 // 2], pl.BF16, pl.MemRef(\"mem_7\", 512, 256), pl.Mem.Vec, pl.TileView(start_offset=None)] = pl.tile.load(x, [0, 0])",
            "c: pl.Tile[[1, 8], pl.FP32, pl.MemRef(\"mem_8\", 0, 32), pl.Mem.Mat] = pl.tile.neg(a)"
        ]
    );
    assert_eq!(body[2].lines.first, 9);
}

#[test]
fn while_loops_and_what_is_not_the_language_survive() {
    let body = "        for (n,) in pl.while_(init_values=(0,)):\n            pl.cond(n < 3)\n            m = pl.yield_(n + 1)\n        assert m\n";
    let program = with_body(body);
    assert!(program.to_string().ends_with(body));
    assert_eq!(program.functions[0].body[1].kind, StatementKind::Unparsed("assert m".into()));
    assert_eq!(Vec::from_iter(program.problems.iter().map(|it| it.line)), [8]);
}

#[test]
fn deep_text_is_refused_and_wide_text_is_not() {
    let deep = [
        "(".repeat(100_000),
        "-".repeat(100_000) + "1",
        "a + ".repeat(100_000) + "a",
        "f".to_owned() + &"()".repeat(100_000),
    ];
    let branches =
        "        if a:\n            pass\n".to_owned() + &"        elif a:\n            pass\n".repeat(20_000);
    for body in deep.map(|value| format!("        x = {value}")).into_iter().chain([branches]) {
        assert!(with_body(&body).problems[0].message.contains("nests past"));
    }
    let below_text = format!("        \"\"\"Two\nlines.\"\"\"\n        x = {}1", "-".repeat(200));
    assert_eq!(with_body(&below_text).problems[0].line, 7);
    assert_eq!(with_body(&format!("        x = [{}]", "a + f(b), ".repeat(5000))).problems, []);
}

fn any_expression() -> impl Strategy<Value = Expression> {
    let leaf = prop_oneof![
        (-9..10i128).prop_map(Expression::Integer),
        any::<f64>().prop_map(Expression::Float),
        "[ -~\n]{0,4}".prop_map(Expression::Text),
        Just(Expression::Name("n".into())),
    ];
    let operator = prop::sample::select(vec!["or", "and", "<", "==", "|", "<<", "+", "-", "*", "//", "%", "**"]);
    leaf.prop_recursive(4, 24, 2, move |inner| {
        prop_oneof![
            4 => (operator.clone(), inner.clone(), inner.clone())
                .prop_map(|(it, a, b)| Expression::Binary(BinaryOperator::from_symbol(it).unwrap(), [a, b].into())),
            1 => inner.clone().prop_map(|it| Expression::Unary(UnaryOperator::Not, it.into())),
            1 => prop::collection::vec(inner, 0..3).prop_map(Expression::Tuple),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_printed_expression_parses_to_itself(expression in any_expression()) {
        let program = with_body(&format!("        x = {expression}"));
        let StatementKind::Assign { value, .. } = &program.functions[0].body[0].kind else { panic!("{program}") };
        prop_assert_eq!(value, &expression);
    }
}

#[test]
fn only_the_endings_that_the_compiler_adds_are_cut_from_a_name() {
    let names = ["w_inline3", "w_inline3__ssa_v0", "w_inline", "w_inline__ssa_v0", "w_inline_1"];
    assert_eq!(names.map(tilescope_syntax::names::in_source), ["w", "w", "w_inline", "w_inline", "w_inline_1"]);
}
