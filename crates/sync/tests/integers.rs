//! Integers have the widths and the signs that C++ gives them.

mod common;

use common::{codes, kernel};
use tilescope_model::Code::{self, PipeHazard, SyncUnchecked};

/// Checks a kernel that has a hazard unless the condition holds.
fn guarded(globals: &str, setup: &str, condition: &str) -> Vec<Code> {
    let body = format!("{setup} TLOAD(a, in); if ({condition}) pipe_barrier(PIPE_ALL); TABS(b, a);");
    codes(&format!("{globals} {}", kernel(&body)))
}

fn assert_holds(globals: &str, setup: &str, condition: &str) {
    assert_eq!(guarded(globals, setup, condition), [], "{globals} {setup} {condition}");
    assert_eq!(guarded(globals, setup, &format!("!({condition})")), [PipeHazard], "{globals} {setup} {condition}");
}

#[test]
fn a_variable_keeps_its_type() {
    for (setup, condition) in [
        ("uint8_t k = 255; k++;", "k == 0"),
        ("int8_t k = 127; k += 1;", "k == -128"),
        ("unsigned short int k = 0; --k;", "k == 65535"),
        ("signed char k; k = 200;", "k == -56"),
        ("bool k = false; k = 2;", "k == 1"),
        ("uint8_t k[2] = {1}; k[1] -= 1;", "k[1] == 255"),
        ("uint8_t k = 255; auto copy = k; auto& same = copy; same++;", "copy == 0"),
        ("uint8_t k = 0; decltype(k) other = 256;", "other == 0"),
        ("int k = 256; const uint8_t& low = k;", "low == 0"),
        ("uint8_t k = n; k = 256;", "k == 0"),
        ("int k = -8; k /= 2u;", "k == 2147483644"),
        ("enum E : uint8_t { A }; E e = (E)256;", "e == A"),
    ] {
        assert_holds("", setup, condition);
    }
}

#[test]
fn operands_are_converted() {
    for condition in [
        "0u - 1 > 5",
        "-1 > 0u",
        "-1L < 0u",
        "-1u == 4294967295",
        "0xFFFFFFFF + 1 == 0",
        "4294967295 + 1 > 0",
        "sizeof(int) - 5 > 0",
        "~0ull / 2 == 9223372036854775807",
        "~0ull >> 63 == 1",
        "~(uint8_t)0 == -1",
        "2u << 31 == 0",
        "-7 % 4u == 1",
        "(true ? -1 : 0u) > 0",
    ] {
        assert_holds("", "", condition);
    }
    assert_holds("\n#if -1 < 0u\n#define K 0\n#else\n#define K 1\n#endif\n", "", "K");
}

#[test]
fn arguments_and_results_are_converted() {
    for (globals, condition) in [
        ("uint8_t f(int k) { return k; }", "f(256) == 0"),
        ("auto f(int k) -> uint8_t { return k; }", "f(256) == 0"),
        ("int f(uint8_t k) { return k; }", "f(256) == 0"),
        ("int f(const uint8_t& k) { return k; }", "f(256) == 0"),
        ("template <typename T> int f(T k) { T next = k + 1; return next; }", "f((uint8_t)255) == 0"),
        ("template <unsigned N> bool f() { return N - 1 > 5; }", "f<0>()"),
        ("enum { A, B = 0x80000000 };", "A - 1 > 0"),
    ] {
        assert_holds(globals, "", condition);
    }
}

#[test]
fn an_unknown_value_wraps_too() {
    for of_type in ["unsigned", "uint64_t"] {
        let small = format!("{of_type} k = n; if (k > 5) return;");
        assert_eq!(guarded("", &small, "k - 1 < 5"), [PipeHazard], "{of_type}");
        assert_holds("", &format!("{small} if (k == 0) return;"), "k - 1 < 5");
        assert_eq!(guarded("", &format!("{of_type} k = n;"), "k + 1 > 0"), [PipeHazard], "{of_type}");
    }
    assert_eq!(guarded("", "if (n < 1) return;", "(uint8_t)n > 0"), [PipeHazard]);
    assert_eq!(guarded("", "if (n > 4) return;", "n < sizeof(int64_t)"), [PipeHazard]);
    assert_holds("", "uint8_t k = n; if (k < 255) return; k++;", "k == 0");
}

#[test]
fn a_remainder_has_the_sign_of_its_dividend() {
    assert_eq!(guarded("", "", "n % 2 == 0 || n % 2 == 1"), [PipeHazard]);
    assert_holds("", "if (n < 0) return;", "n % 2 == 0 || n % 2 == 1");
    assert_holds("", "", "n % 2 == 0 || (n + 1) % 2 == 0");
    assert_holds("", "uint64_t k = n;", "k % 2 == 1 || (k + 1) % 2 == 1");
}

#[test]
fn a_value_that_depends_on_an_unknown_type_is_unknown() {
    for (setup, condition) in [
        ("HeaderType k = 255; k++;", "k != 0"),
        ("HeaderType k = 0;", "k - 1 < 5"),
        ("if (HEADER_COUNT > 5) return;", "HEADER_COUNT - 1 < 5"),
        ("char k = 200;", "k > 0"),
        ("float k; k = 1;", "k / 2 == 0"),
        ("int k = 2147483647;", "k + 1 > 0"),
    ] {
        assert_eq!(guarded("", setup, condition), [PipeHazard], "{setup} {condition}");
    }
}

#[test]
fn a_counter_that_wraps_never_reaches_its_bound() {
    assert_eq!(guarded("", "for (uint8_t i = 0; i < 100000; ++i) {}", "true"), [SyncUnchecked]);
}

#[test]
fn windows_at_unsigned_offsets_are_a_known_distance_apart() {
    let body = "unsigned k = n; Window first(x + k); Window second(x + (k + 32)); TSTORE(first, a); TLOAD(b, second);";
    assert_eq!(codes(&kernel(body)), [PipeHazard]);
    assert_eq!(codes(&kernel(&body.replace("32", "64"))), []);
}
