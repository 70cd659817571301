//! A name means what it means in C++, or else the kernel is unchecked.

mod common;

use common::{codes, kernel};
use tilescope_model::Code::{self, PipeHazard, SyncUnchecked};

/// Checks a kernel that has a hazard if the address is 0, and none if it is 512.
fn placed(globals: &str, setup: &str, address: &str) -> Vec<Code> {
    let body = format!("{setup} TASSIGN(c, {address}); TLOAD(a, in); TABS(b, c);");
    codes(&format!("{globals} {}", kernel(&body)))
}

const TWO: &str = "namespace p { constexpr int O = RIGHT; } namespace q { constexpr int O = WRONG; }";

#[test]
fn the_right_definition_is_found() {
    for (globals, setup, address) in [
        (TWO, "", "p::O"),
        (TWO, "using namespace p;", "O"),
        (TWO, "{ using namespace q; } using p::O;", "O"),
        (TWO, "namespace r = p;", "r::O"),
        (TWO, "int O = WRONG;", "::p::O"),
        (&format!("{TWO} namespace r {{ using namespace p; }}"), "", "r::O"),
        (&format!("{TWO} namespace p {{ int f() {{ return O; }} }}"), "", "p::f()"),
        (&format!("{TWO} namespace p {{ int f(); }} int p::f() {{ return O; }}"), "", "p::f()"),
        ("const int O = RIGHT; namespace q { const int O = WRONG; }", "", "O"),
        ("const int O = RIGHT;", "int O = WRONG;", "::O"),
        ("namespace { inline namespace v { const int O = RIGHT; } }", "", "O + v::O - O"),
        ("namespace p::r { const int O = RIGHT; } namespace q::r { const int O = WRONG; }", "", "p::r::O"),
        ("const int O = RIGHT; namespace p { int f() { return O; } const int O = WRONG; }", "", "p::f()"),
        ("enum class P { O = RIGHT }; enum class Q { O = WRONG };", "", "(int)P::O"),
        ("const int O = RIGHT; enum class Q { O = WRONG };", "", "O"),
        ("const int O = WRONG; namespace p { typedef enum { O = RIGHT } E; const int X = O; }", "", "p::X"),
        ("const int O = WRONG; struct S { enum { O = RIGHT }; static const int X = O; };", "", "S::X"),
        (
            "struct S { struct T { static const int O = RIGHT; }; }; struct T { static const int O = WRONG; };",
            "",
            "S::T::O",
        ),
        (
            "namespace p { struct S { static const int O = RIGHT; }; } struct S { static const int O = WRONG; };",
            "",
            "p::S::O",
        ),
        ("const int O = RIGHT; template <int N> constexpr int X = O + N;", "const int O = WRONG;", "X<0>"),
        ("namespace p { int f() { return RIGHT; } } namespace q { int f() { return WRONG; } }", "", "p::f()"),
        ("namespace p { int f() { return RIGHT; } }", "using p::f;", "f()"),
        ("namespace p { using T = int; } namespace q { using T = uint8_t; }", "", "(p::T)RIGHT"),
    ] {
        for (right, wrong, expected) in [("0", "512", &[PipeHazard][..]), ("512", "0", &[])] {
            let [globals, setup, address] =
                [globals, setup, address].map(|text| text.replace("RIGHT", right).replace("WRONG", wrong));
            assert_eq!(placed(&globals, &setup, &address), expected, "{globals} {setup} {address}");
        }
    }
}

#[test]
fn a_name_that_may_mean_something_else_is_unchecked() {
    for (globals, setup, address) in [
        ("const int O = 512;", "", "header::O"),
        ("const int O = 512;", "using header::O;", "O"),
        ("namespace p { const int O = 512; }", "", "O"),
        (
            "namespace p { const int O = 512; } namespace q { const int O = 0; }",
            "using namespace p; using namespace q;",
            "O",
        ),
        ("const int O = 512; namespace p { const int O = header(); const int X = O; }", "", "p::X"),
        (
            "const int O = 512; struct B { static const int O = 0; }; struct S : B { static const int X = O; };",
            "",
            "S::X",
        ),
        ("template <int N> constexpr int O = 512; template <> constexpr int O<1> = 0;", "", "O<1>"),
        (
            "template <int N> struct S { static const int O = 512; }; \
             template <> struct S<1> { static const int O = 0; };",
            "",
            "S<1>::O",
        ),
        ("struct S { static inline int O = 512; };", "S::O = 0;", "S::O"),
        ("int f() { return 512; }", "", "header::f()"),
        ("int f() { return 512; } struct S { static int f() { return 0; } };", "", "S::f()"),
        ("int f(int) { return 512; } int f(long) { return 0; }", "", "f(n)"),
        ("namespace p { int f() { return 512; } }", "", "f()"),
        ("", "header::pipe_barrier(PIPE_ALL);", "512"),
        ("", "", "header::CUBE_BLOCK_SIZE"),
    ] {
        assert_eq!(placed(globals, setup, address), [SyncUnchecked], "{globals} {setup} {address}");
    }
}

#[test]
fn names_from_two_namespaces_of_a_header_are_two_values() {
    let body = "TLOAD(a, in); if (p::N) pipe_barrier(PIPE_ALL); if (q::N) TABS(b, a);";
    assert_eq!(codes(&kernel(body)), [PipeHazard]);
    assert_eq!(codes(&kernel(&body.replace("q::", "p::"))), []);
}

#[test]
fn a_type_of_the_file_hides_that_of_a_header() {
    let body =
        "using half = float; Tile<TileType::Vec, half, 1, 128> wide; TASSIGN(wide, 0); TLOAD(wide, in); TABS(c, b);";
    assert_eq!(codes(&kernel(body)), [PipeHazard]);
}

#[test]
fn kernels_of_one_name_are_all_checked() {
    let text = format!("namespace p {{ {} }}\nnamespace q {{ {} }}\n", kernel(""), kernel("TLOAD(a, in); TABS(b, a);"));
    assert_eq!(codes(&text.replace("kernel", "kernel_entry")), [PipeHazard]);
    assert_eq!(codes(&format!("{text}AICORE void start() {{ p::kernel(0, 0, 0, 0); }}")), [PipeHazard]);
}
