//! The C++ that is followed, and what happens to the rest.

mod common;

use common::{codes, faults, kernel};
use tilescope_model::Code::{FlagLeftSet, PipeHazard, SyncUnchecked};
use tilescope_sync::{check, is_kernel_source};

const DOUBLE_BUFFER: &str = r#"
#define SYNC(from, to) \
    set_flag(from, to, EVENT_ID0); wait_flag(from, to, EVENT_ID0)
#ifndef __aicore__
#define __aicore__ [aicore]
#endif
template <int N> struct Layout2 { static constexpr int BYTES = N * sizeof(float); };
template <typename T> using Line = Tile<TileType::Vec, T, 1, 64>;

template <typename T>
static __aicore__ void consume(T &tile, int id) {
    TEXP(tile, tile);
    set_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(id));
}

template <int N>
static __aicore__ void run(__gm__ float *x, uint64_t trips) {
    Line<float> tiles[2];
    for (int k = 0; k < 2; k++) {
        TASSIGN(tiles[k], k * Layout2<N>::BYTES);
        set_flag(PIPE_V, PIPE_MTE2, (event_t)k);
    }
    for (uint64_t i = 0; i < trips; i++) {
        int turn = i % 2;
        GlobalTensor<float, Shape<1, 1, 1, 1, N>, Stride<N, N, N, N, 1>> row(x + i * N);
        wait_flag(PIPE_V, PIPE_MTE2, static_cast<event_t>(turn));
        TLOAD(tiles[turn], row);
        SYNC(PIPE_MTE2, PIPE_V);
        consume(tiles[turn], turn);
    }
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);
}

extern "C" __aicore__ void kernel_entry(__gm__ int64_t *args) {
    /* set_flag(PIPE_V, PIPE_S, EVENT_ID0); */
    run<64>(reinterpret_cast<__gm__ float *>(args[0]), args[1]);
}
"#;

#[test]
fn templates_macros_and_arrays_are_followed() {
    for text in [DOUBLE_BUFFER.to_owned(), DOUBLE_BUFFER.replace('\n', "\r\n")] {
        assert_eq!(check("kernel.cpp", &text, None).functions, 1);
        assert_eq!(faults(&text), []);
        let found = faults(&text.replace("run<64>", "run<32>"));
        assert!(found.iter().any(|finding| finding.message.contains("`TLOAD` at line 27")), "{found:#?}");
    }
}

#[test]
fn a_long_loop_keeps_its_first_and_last_trips() {
    let text = DOUBLE_BUFFER.replace("i < trips", "i < 1000001");
    assert_eq!(faults(&text), []);
    assert_eq!(
        codes(&text.replace("int turn", "if (i == 1000000) set_flag(PIPE_V, PIPE_S, 0); int turn")),
        [FlagLeftSet]
    );
}

#[test]
fn jumps_are_followed() {
    for jump in [
        "for (int i = 0; i < 4; ++i) { if (n == i) break; WAIT }",
        "for (int i = 0; i < 1; ++i) { if (n < 0) continue; WAIT }",
        "switch (n) { case 1: break; default: WAIT }",
        "do { if (n < 0) break; WAIT } while (0);",
        "while (n-- > 7) { WAIT }",
    ] {
        let text = kernel(&format!("TLOAD(a, in); {jump} TABS(b, a);").replace("WAIT", "pipe_barrier(PIPE_ALL);"));
        assert_eq!(codes(&text), [PipeHazard], "{jump}");
        assert_eq!(faults(&text.replace("TLOAD(a, in);", "TLOAD(a, in); if (n != 9) return;")), [], "{jump}");
    }
}

#[test]
fn each_kind_of_core_is_checked() {
    let text = kernel("\n#if defined(__DAV_CUBE__)\nTLOAD(a, in);\n#endif\n#ifdef __DAV_VEC__\nTABS(b, a);\n#endif");
    assert_eq!(faults(&text), []);
    assert_eq!(check("kernel.cpp", &text, None).functions, 1);
    for core in ["__DAV_CUBE__", "__DAV_VEC__"] {
        assert_eq!(codes(&text.replace("__DAV_CUBE__", core).replace("__DAV_VEC__", core)), [PipeHazard]);
    }
}

#[test]
fn what_is_not_known_is_never_clean() {
    for (body, reason) in [
        ("TWOBBLE(a, b);", "`TWOBBLE`"),
        ("a.Wobble();", "`Wobble`"),
        ("goto end; end: ;", "goto"),
        ("auto f = [&]() { TABS(a, a); };", "lambda"),
        ("Foreign t; TADD(a, b, t);", "operands of `TADD`"),
        ("Guard guard(a);", "inside another object"),
        ("TASSIGN(a, n); TABS(b, a);", "address"),
        ("set_flag(PIPE_V, PIPE_S, n);", "event"),
        ("int k = 0; int* p = &k;", "address of a variable"),
        ("Event<Op::TLOAD, Op::TADD> event;", "`Event`"),
        ("TABS(a, ;", "parsed"),
        ("kernel(x, y, n, m); for (;;) {}", "nesting"),
        ("#ifdef FAST\nTABS(a, a);\n#endif", "`FAST`"),
        ("#ifdef FAST\na.GetValue(0);\n#endif", "`FAST`"),
        ("#ifdef FAST\nTASSIGN(b, 0);\n#endif", "`FAST`"),
        ("#ifdef FAST\nTRESHAPE(b, a);\n#endif", "`FAST`"),
        ("#ifdef FAST\na.SetValidShape(1, 8);\n#endif", "`FAST`"),
        ("#ifdef FAST\npipe_sync();\n#endif", "`FAST`"),
        ("#ifdef FAST\nkernel(x, y, n, m);\n#endif", "`FAST`"),
        ("#if __CCE_AICORE__ == 220\nTABS(a, a);\n#endif", "`__CCE_AICORE__`"),
        ("#if __CCE_AICORE__ != 220\npipe_barrier(PIPE_ALL);\n#endif", "`__CCE_AICORE__`"),
        ("if (n > 99) for (int i = 0; i < n; ++i) TLOAD(a, in);", "more trips"),
    ] {
        let text = kernel(&format!("\n{body}")).replace("AICORE void kernel", "AICORE void kernel_entry");
        let found = faults(&text.replace("kernel(", "kernel_entry("));
        assert_eq!(found.len(), 1, "{body}: {found:#?}");
        assert_eq!(found[0].code, SyncUnchecked, "{body}");
        assert!(found[0].message.contains(reason), "{}", found[0].message);
    }
}

#[test]
fn a_file_that_is_cut_off_is_never_clean() {
    let start = DOUBLE_BUFFER.find("TEXP").unwrap() + 4;
    for end in (start..DOUBLE_BUFFER.len() - 2).step_by(13) {
        assert!(codes(&DOUBLE_BUFFER[..end]).contains(&SyncUnchecked), "{}", &DOUBLE_BUFFER[..end]);
    }
}

#[test]
fn huge_constructs_are_unchecked() {
    let doubling: String = (1..40).map(|level| format!("\n#define M{level} M{0} M{0}", level - 1)).collect();
    for body in [
        format!("{}{}", "{".repeat(5000), "}".repeat(5000)),
        format!("n = {}1{};", "(".repeat(5000), ")".repeat(5000)),
        format!("n = 1{};", " + n".repeat(5000)),
        format!("{doubling}\nM39"),
        "Row many[200][200][200][200];".to_owned(),
        "while (true) {}".to_owned(),
    ] {
        assert_eq!(codes(&kernel(&format!("TABS(b, a); {body}"))), [SyncUnchecked], "{}", &body[..15]);
    }
}

#[test]
fn only_code_for_a_core_is_a_kernel() {
    assert!(is_kernel_source(DOUBLE_BUFFER));
    assert!(is_kernel_source(include_str!("kernels/missing_wait.cpp")));
    assert!(!is_kernel_source(
        "// AICORE TLOAD\nextern \"C\" void orchestrate(Args args) { submit(\"kernel_entry\"); }"
    ));
}

#[test]
fn a_method_alone_does_not_make_a_kernel_of_other_code() {
    assert!(!tilescope_sync::is_kernel_source("__aicore__ void f(GlobalTensor<int> g) { g.GetValue(1); }"));
}
