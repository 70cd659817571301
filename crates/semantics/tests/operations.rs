//! Each operation of the table against a plain reference, which gives one element at a time.

mod support;

use std::collections::BTreeSet;

use half::{bf16, f16};
use proptest::prelude::*;
use support::{result_of, seeded};
use tilescope_ir::operations::{Family, Meaning, Operation};
use tilescope_semantics::{DataType, Dense, Elements};

const COLUMNS: usize = 16;

/// `a`, `b` and `c` have `rows` rows, and `w` is square. Of `v`, which is `a`, only `valid` is.
struct World {
    rows: usize,
    valid: [usize; 2],
    values: Vec<f64>,
}

impl World {
    fn at(&self, operand: usize, i: usize, j: usize) -> f64 {
        self.values[(operand * COLUMNS + i) * COLUMNS + j]
    }
}

type Case<'a> = (&'static str, [usize; 2], Box<dyn Fn(usize, usize) -> f64 + 'a>);

fn floats(it: &World) -> Vec<Case<'_>> {
    let (rows, [valid_rows, valid_columns]) = (it.rows, it.valid);
    let [a, b, c, w] = [0, 1, 2, 3].map(|operand| move |i, j| it.at(operand, i, j));
    let is_valid = move |i, j| i < valid_rows && j < valid_columns;
    let (row, column) =
        (move |i| (0..valid_columns).map(move |j| a(i, j)), move |j| (0..valid_rows).map(move |i| a(i, j)));
    let product = move |i, j| (0..COLUMNS).map(|k| a(i, k) * w(k, j)).sum::<f64>();
    let leak = |x: f64, by: f64| if x > 0.0 { x } else { x * by };
    let first = |values: Vec<f64>, pick: fn(f64, f64) -> f64| {
        values.iter().position(|it| Some(*it) == values.iter().copied().reduce(pick)).unwrap() as f64
    };
    let (all, by_row, by_column) = ([rows, COLUMNS], [valid_rows, 1], [1, valid_columns]);
    macro_rules! cases {
        ($i:ident, $j:ident; $($text:literal, $shape:expr => $value:expr;)*) => {
            vec![$(($text, $shape, Box::new(move |$i: usize, $j: usize| { let _ = ($i, $j); $value }) as Box<dyn Fn(usize, usize) -> f64>),)*]
        };
    }
    cases! {
        i, j;
        "pl.add(a, b)", all => a(i, j) + b(i, j);
        "pl.add(a, b[0:1, :])", all => a(i, j) + b(0, j);
        "pl.sub(a, b)", all => a(i, j) - b(i, j);
        "pl.mul(a, b)", all => a(i, j) * b(i, j);
        "pl.div(a, b)", all => a(i, j) / b(i, j);
        "pl.fmod(a, b)", all => a(i, j) - b(i, j) * (a(i, j) / b(i, j)).trunc();
        "pl.maximum(a, b)", all => a(i, j).max(b(i, j));
        "pl.minimum(a, b)", all => a(i, j).min(b(i, j));
        "pl.tile.adds(a, 1.5)", all => a(i, j) + 1.5;
        "pl.tile.subs(a, 1.5)", all => a(i, j) - 1.5;
        "pl.tile.muls(a, 1.5)", all => a(i, j) * 1.5;
        "pl.tile.divs(a, 1.5)", all => a(i, j) / 1.5;
        "pl.fmods(a, 0.75)", all => a(i, j) - 0.75 * (a(i, j) / 0.75).trunc();
        "pl.maximums(a, 0.5)", all => a(i, j).max(0.5);
        "pl.minimums(a, 0.5)", all => a(i, j).min(0.5);
        "pl.lrelu(a, 0.25)", all => leak(a(i, j), 0.25);
        "pl.prelu(a, b, room)", all => leak(a(i, j), b(i, j));
        "pl.addc(a, b, c)", all => a(i, j) + b(i, j) + c(i, j);
        "pl.addsc(a, 2.0, c)", all => a(i, j) + 2.0 + c(i, j);
        "pl.part_add(v, b)", all => b(i, j) + if is_valid(i, j) { a(i, j) } else { 0.0 };
        "pl.part_mul(b, v)", all => b(i, j) * if is_valid(i, j) { a(i, j) } else { 1.0 };
        "pl.part_max(v, b)", all => b(i, j).max(if is_valid(i, j) { a(i, j) } else { f64::MIN });
        "pl.part_min(v, b)", all => b(i, j).min(if is_valid(i, j) { a(i, j) } else { f64::MAX });
        "pl.sel(pl.cmp(a, b, cmp_type=2), c, b, room)", all => if a(i, j) < b(i, j) { c(i, j) } else { b(i, j) };
        "pl.sels(pl.cmps(a, 0.5, cmp_type=5), c, room, 9.0)", all => if a(i, j) >= 0.5 { c(i, j) } else { 9.0 };
        "pl.cmp(A, B, cmp_type=4)", all => f64::from(a(i, j) > b(i, j));
        "pl.neg(a)", all => -a(i, j);
        "pl.abs(a)", all => a(i, j).abs();
        "pl.exp(a)", all => a(i, j).exp();
        "pl.log(pl.abs(a))", all => a(i, j).abs().ln();
        "pl.sin(a)", all => a(i, j).sin();
        "pl.cos(a)", all => a(i, j).cos();
        "pl.sqrt(pl.abs(a))", all => a(i, j).abs().sqrt();
        "pl.rsqrt(pl.abs(a))", all => a(i, j).abs().powf(-0.5);
        "pl.recip(a)", all => 1.0 / a(i, j);
        "pl.relu(a)", all => a(i, j).max(0.0);
        "pl.fillpad(v, pad_value=pl.PadValue.min)", all => if is_valid(i, j) { a(i, j) } else { f64::NEG_INFINITY };
        "pl.tile.fillpad_inplace(v, pad_value=pl.PadValue.max)", all => if is_valid(i, j) { a(i, j) } else { f64::INFINITY };
        "pl.fillpad_expand(v, [16, 32])", [16, 32] => if is_valid(i, j) { a(i, j) } else { 0.0 };
        "pl.row_expand(a, b[:, 3:4])", all => b(i, 3);
        "pl.row_expand_add(a, b[:, 3:4])", all => a(i, j) + b(i, 3);
        "pl.row_expand_sub(a, b[:, 3:4])", all => a(i, j) - b(i, 3);
        "pl.row_expand_mul(a, b[:, 3:4])", all => a(i, j) * b(i, 3);
        "pl.row_expand_div(a, b[:, 3:4])", all => a(i, j) / b(i, 3);
        "pl.row_expand_max(a, b[:, 3:4])", all => a(i, j).max(b(i, 3));
        "pl.row_expand_min(a, b[:, 3:4])", all => a(i, j).min(b(i, 3));
        "pl.row_expand_expdif(a, b[:, 3:4])", all => (a(i, j) - b(i, 3)).exp();
        "pl.col_expand(a, w[5:6, :])", all => w(5, j);
        "pl.col_expand_add(a, w[5:6, :])", all => a(i, j) + w(5, j);
        "pl.col_expand_sub(a, w[5:6, :])", all => a(i, j) - w(5, j);
        "pl.col_expand_mul(a, w[5:6, :])", all => a(i, j) * w(5, j);
        "pl.col_expand_div(a, w[5:6, :])", all => a(i, j) / w(5, j);
        "pl.col_expand_max(a, w[5:6, :])", all => a(i, j).max(w(5, j));
        "pl.col_expand_min(a, w[5:6, :])", all => a(i, j).min(w(5, j));
        "pl.col_expand_expdif(a, w[5:6, :])", all => (a(i, j) - w(5, j)).exp();
        "pl.expand_clone(W[5:6, :], B)", all => w(5, j);
        "pl.row_sum(v, room)", by_row => row(i).sum();
        "pl.row_prod(v, room)", by_row => row(i).product();
        "pl.row_max(v, room)", by_row => row(i).fold(f64::MIN, f64::max);
        "pl.row_min(v, room)", by_row => row(i).fold(f64::MAX, f64::min);
        "pl.row_argmax(v, room)", by_row => first(row(i).collect(), f64::max);
        "pl.row_argmin(v, room)", by_row => first(row(i).collect(), f64::min);
        "pl.col_sum(v)", by_column => column(j).sum();
        "pl.col_sum(v, room)", by_column => column(j).sum();
        "pl.col_prod(v)", by_column => column(j).product();
        "pl.col_max(v)", by_column => column(j).fold(f64::MIN, f64::max);
        "pl.col_min(v)", by_column => column(j).fold(f64::MAX, f64::min);
        "pl.col_argmax(v, room)", by_column => first(column(j).collect(), f64::max);
        "pl.col_argmin(v, room)", by_column => first(column(j).collect(), f64::min);
        "pl.matmul(a, w)", all => product(i, j);
        "pl.matmul(A, W, b_trans=True)", all => (0..COLUMNS).map(|k| a(i, k) * w(j, k)).sum();
        "pl.matmul(A, B, a_trans=True)", [COLUMNS, COLUMNS] => (0..rows).map(|k| a(k, i) * b(k, j)).sum();
        "pl.batch_matmul(pl.reshape(a, [ROWS, 1, 16]), pl.reshape(w, [1, 16, 16]))", all => product(i, j);
        "pl.tile.batch_matmul_acc(pl.reshape(c, [ROWS, 1, 16]), pl.reshape(a, [ROWS, 1, 16]), pl.reshape(w, [1, 16, 16]))", all => c(i, j) + product(i, j);
        "pl.matmul_bias(a, w, b[0:1, :])", all => product(i, j) + b(0, j);
        "pl.matmul_acc(c, a, w)", all => c(i, j) + product(i, j);
        "pl.matmul_acc(c, a, w, init_cond=True)", all => product(i, j);
        "pl.gemv(a[0:1, :], w)", [1, COLUMNS] => product(0, j);
        "pl.gemv_bias(a[0:1, :], w, b[0:1, :])", [1, COLUMNS] => product(0, j) + b(0, j);
        "pl.gemv_acc(c[0:1, :], a[0:1, :], w)", [1, COLUMNS] => product(0, j) + c(0, j);
        "pl.reshape(a, [16, ROWS])", [COLUMNS, rows] => a((i * rows + j) / COLUMNS, (i * rows + j) % COLUMNS);
        "pl.tensor.view(A, [16, ROWS])", [COLUMNS, rows] => a((i * rows + j) / COLUMNS, (i * rows + j) % COLUMNS);
        "pl.tile.transpose_view(a)", [COLUMNS, rows] => a(j, i);
        "pl.transpose(v, 0, 1)", [valid_columns, valid_rows] => a(j, i);
        "pl.reinterpret_view(a, pl.INT32)", all => f64::from((a(i, j) as f32).to_bits() as i32);
        "pl.set_validshape(a, 1, 3)", [1, 3] => a(i, j);
        "pl.no_dep(A)", all => a(i, j);
        "pl.slice(W, [4, 8], [3, 5])", [4, 8] => w(i + 3, j + 5);
        "W[7, 2:6]", [1, 4] => w(7, j + 2);
        "pl.tile.extract(w, 3, 5, [4, 8])", [4, 8] => w(i + 3, j + 5);
        "pl.assemble(w, v[:, 0:8], [2, 8])", [COLUMNS, COLUMNS] => if i >= 2 && j >= 8 && is_valid(i - 2, j - 8) { a(i - 2, j - 8) } else { w(i, j) };
        "pl.store(v, [0, 0], B, atomic=pl.AtomicType.Add)", all => b(i, j) + if is_valid(i, j) { a(i, j) } else { 0.0 };
        "pl.write(A, [0, 2], pl.read(w, [4, 5]))", all => if (i, j) == (0, 2) { w(4, 5) } else { a(i, j) };
        "pl.move(pl.load(W, [3, 0], [2, 16]), target_memory=pl.Mem.Mat)", [2, COLUMNS] => w(i + 3, j);
        "pl.concat(a, b)", [rows, 2 * COLUMNS] => if j < COLUMNS { a(i, j) } else { b(i, j - COLUMNS) };
        "pl.full([2, 8], dtype=pl.FP32, value=pl.cast(pl.tensor.dim(A, 0), pl.FP32))", [2, 8] => rows as f64;
        "pl.expands(a, 4.0)", all => 4.0;
        "pl.tile.ci(9, [1, 16], descending=True)", [1, COLUMNS] => 9.0 - j as f64;
        "pl.tri(1, [4, 8])", [4, 8] => f64::from(j <= i + 1);
        "pl.tri(1, [4, 8], upper=True)", [4, 8] => f64::from(j > i);
    }
}

type OfIntegers = fn(i16, i16) -> i16;
type Decoder = fn(u16) -> f64;

/// On INT16, so that they wrap.
const INTEGERS: [(&str, OfIntegers); 15] = [
    ("pl.add(a, b)", i16::wrapping_add),
    ("pl.sub(a, b)", i16::wrapping_sub),
    ("pl.mul(a, b)", i16::wrapping_mul),
    ("pl.neg(a)", |a, _| a.wrapping_neg()),
    ("pl.not_(a)", |a, _| !a),
    ("pl.and_(a, b)", |a, b| a & b),
    ("pl.or_(a, b)", |a, b| a | b),
    ("pl.xor(a, b)", |a, b| a ^ b),
    ("pl.shl(a, pl.ands(b, 7))", |a, b| a << (b & 7)),
    ("pl.shr(a, pl.ands(b, 7))", |a, b| a >> (b & 7)),
    ("pl.ors(a, 5)", |a, _| a | 5),
    ("pl.xors(a, 5)", |a, _| a ^ 5),
    ("pl.shls(a, 3)", |a, _| a << 3),
    ("pl.shrs(a, 3)", |a, _| a >> 3),
    ("pl.cast(pl.cast(a, pl.INT8), pl.INT16)", |a, _| i16::from(a as i8)),
];

fn row_of(data_type: DataType, elements: Elements) -> Dense {
    Dense::new(data_type, &[1, elements.len()], elements)
}

/// Among all that the type holds, in order: the one that `mode` takes for `value`.
fn nearest(held: &[(f64, u16)], value: f64, mode: &str) -> f64 {
    let (below, above) =
        (held[held.partition_point(|it| it.0 <= value) - 1], held[held.partition_point(|it| it.0 < value)]);
    let (inner, outer) = if value < 0.0 { (above, below) } else { (below, above) };
    let (even, odd) = if below.1 % 2 == 0 { (below, above) } else { (above, below) };
    let closer = |tie| match (value - below.0).total_cmp(&(above.0 - value)) {
        std::cmp::Ordering::Less => below,
        std::cmp::Ordering::Equal => tie,
        std::cmp::Ordering::Greater => above,
    };
    [
        ("rint", closer(even)),
        ("round", closer(outer)),
        ("floor", below),
        ("ceil", above),
        ("trunc", inner),
        ("odd", odd),
    ]
    .into_iter()
    .find(|it| it.0 == mode)
    .unwrap()
    .1
    .0
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn floats_match_their_references(
        rows in 1..9_usize,
        valid in (1..9_usize, 1..=COLUMNS),
        // Odd multiples of 1/64: none is 0, and some are equal.
        values in prop::collection::vec((-64..64).prop_map(|it| f64::from(2 * it + 1) / 64.0), 4 * COLUMNS * COLUMNS),
    ) {
        let world = World { rows, valid: [valid.0.min(rows), valid.1], values };
        let inputs = Vec::from_iter(["A", "B", "C", "W"].into_iter().enumerate().map(|(operand, name)| {
            let rows = if name == "W" { COLUMNS } else { rows };
            let values = (0..rows * COLUMNS).map(|at| world.at(operand, at / COLUMNS, at % COLUMNS) as f32);
            (name, Dense::new(DataType::Fp32, &[rows, COLUMNS], Elements::Floats(values.collect())))
        }));
        let loads = String::from_iter(["a", "b", "c", "w"].map(|it| format!("{it} = pl.load({0}, [0, 0], {0}.shape)\n", it.to_uppercase())));
        let start = format!("{loads}v = pl.load(A, [0, 0], A.shape, {:?})\nroom = pl.create_tile([16, 16], pl.FP32)\n", world.valid);
        for (text, [height, width], reference) in floats(&world) {
            let found = result_of(&format!("{start}result = {}", text.replace("ROWS", &rows.to_string())), &inputs);
            prop_assert_eq!((found.elements.len(), found.shape.last()), (height * width, Some(&width)), "{}", text);
            for (at, found) in found.elements.iter().enumerate() {
                let wanted = reference(at / width, at % width);
                prop_assert!(found == wanted || (found - wanted).abs() <= 1e-5 * wanted.abs().clamp(1e-3, 1e3), "{text}: {found} at {at}, not {wanted}");
            }
        }
    }

    #[test]
    fn integers_wrap(a: [i16; 32], b: [i16; 32]) {
        let inputs = [("a", a), ("b", b)].map(|(name, it)| (name, row_of(DataType::Int16, Elements::Integers(it.map(i64::from).into()))));
        for (text, reference) in INTEGERS {
            let found = Vec::from_iter(result_of(&format!("result = {text}"), &inputs).elements.iter());
            prop_assert_eq!(found, Vec::from_iter((0..32).map(|at| f64::from(reference(a[at], b[at])))), "{}", text);
        }
    }

    #[test]
    fn casts_round_by_their_mode_and_halves_round_after_each_operation(
        // Few bits make many ties, and small exponents reach FP16's subnormals.
        values in prop::collection::vec((-8192..8192, -36..1).prop_map(|(digits, exponent)| (f64::from(digits) * 2_f64.powi(exponent)) as f32), 64),
    ) {
        let x = [("x", row_of(DataType::Fp32, Elements::Floats(values.clone())))];
        let decoders: [(&str, Decoder); 3] = [("FP16", |it| f16::from_bits(it).to_f64()), ("BF16", |it| bf16::from_bits(it).to_f64()), ("INT16", |it| (it as i16).into())];
        for (name, decode) in decoders {
            let mut held = Vec::from_iter((0..=u16::MAX).map(|bits| (decode(bits), bits)).filter(|it| it.0.is_finite()));
            held.sort_by(|a, b| a.0.total_cmp(&b.0));
            for mode in ["rint", "round", "floor", "ceil", "trunc", "odd"] {
                let found = result_of(&format!("result = pl.cast(x, pl.{name}, mode='{mode}')"), &x);
                prop_assert_eq!(Vec::from_iter(found.elements.iter()), Vec::from_iter(values.iter().map(|it| nearest(&held, (*it).into(), mode))), "{} {}", name, mode);
            }
            let tripled = result_of(&format!("result = pl.mul(pl.cast(x, pl.{name}), 3)"), &x);
            let wanted = values.iter().map(|it| nearest(&held, nearest(&held, (*it).into(), "round") * 3.0, "rint"));
            prop_assert_eq!(Vec::from_iter(tripled.elements.iter()), Vec::from_iter(wanted), "{}", name);
        }
    }
}

#[test]
fn every_operation_that_computes_has_a_reference() {
    let world = World { rows: 1, valid: [1, 1], values: Vec::new() };
    let texts = Vec::from_iter(floats(&world).iter().map(|it| it.0).chain(INTEGERS.map(|it| it.0)));
    let called = BTreeSet::from_iter(texts.iter().flat_map(|it| it.split('(')).filter_map(|it| it.rsplit('.').next()));
    // Queues, lanes and blocks take a whole program, which the tests of `verify` have.
    let is_plain = |it: &&Operation| {
        !matches!(it.family, Family::Bookkeeping | Family::Scalar | Family::Push | Family::Pop | Family::Create)
            && !matches!(it.meaning, Meaning::Unsupported | Meaning::Shard | Meaning::Join)
    };
    let missing =
        Operation::all().iter().filter(is_plain).filter(|it| !it.namespaces.is_empty() && !called.contains(it.name));
    assert_eq!(Vec::from_iter(missing.map(|it| it.name)), [""; 0]);
}
