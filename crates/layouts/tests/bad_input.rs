//! What cannot be drawn is refused with its cause, and nothing panics.

use tilescope_layouts::{Aliases, Layout, types_on};

const BLOCKED: &str =
    "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>";
const WGMMA: &str =
    "#ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>";
const NVMMA: &str = "#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>";
const LINEAR: &str = "#ttg.linear<{register = [[0, 1]], lane = [[1, 0], [2, 0]], warp = [], block = []}>";

#[track_caller]
fn assert_refused(header: &[&str], text: &str, cause: &str) {
    let error = types_on(text, &Aliases::of(header))[0].layout().unwrap_err();
    assert!(error.contains(cause), "{text}: {error}");
}

#[test]
fn a_fault_in_a_good_layout_is_named() {
    for (layout, good, bad, cause) in [
        (BLOCKED, "64x64", "64x48", "48, which is not a power of 2"),
        (BLOCKED, "64x64", "64x0", "0, which is not a power of 2"),
        (BLOCKED, "64x64", "?x64", "not a list of fixed sizes"),
        (BLOCKED, "64x64", "64", "needs rank 1"),
        (BLOCKED, "64x64", "65536x65536", "more than 2^30 elements"),
        (BLOCKED, "[4, 1]", "[4, 1073741824]", "more than 2^30 places"),
        (BLOCKED, "[1, 4]", "[1, 3]", "`sizePerThread` has 3"),
        (BLOCKED, "[1, 4]", "[1, -4]", "expected a number"),
        (BLOCKED, "[1, 0]", "[1, 1]", "each dimension once"),
        (BLOCKED, ", order = [1, 0]", "", "no `order`"),
        (BLOCKED, "order", "order = [0, 1], order", "`order` twice"),
        (BLOCKED, "order", "stride = 2, order", "unknown field `stride`"),
        (BLOCKED, "order", "CGALayout = [[1, 0]], order", "several CTAs"),
        (BLOCKED, "order", "CTAsPerCGA = [2, 1], order", "several CTAs"),
        (BLOCKED, "ttg.blocked", "xpu.blocked", "#xpu.blocked is not drawn"),
        (WGMMA, "= 3", "= 1", "MMA version 1"),
        (WGMMA, "16, 64", "16, 24", "[16, 24, 16]"),
        (LINEAR, "[2, 0]", "[4, 0]", "some elements no place"),
        (LINEAR, "[2, 0]", "[2, 1]", "several dimensions"),
        (LINEAR, "block = []", "block = [[0, 0]]", "several CTAs"),
        (NVMMA, "64x64", "64x32", "8 rows of 64 elements"),
        (NVMMA, "64x64", "4x64", "8 rows of 64 elements"),
        (NVMMA, "64x64", "2x2x64x64", "has rank 2"),
        (NVMMA, "= 128", "= 48", "`swizzlingByteWidth` is 48"),
        (NVMMA, "xf16", "xi1", "size of `i1`"),
    ] {
        let text = format!("tensor<64x64xf16, {layout}>");
        assert!(types_on(&text, &Aliases::default())[0].layout().is_ok(), "{text}");
        assert_refused(&[], &text.replace(good, bad), cause);
    }
}

#[test]
fn a_layout_that_does_not_suit_its_parent_is_refused() {
    assert_refused(&[], &format!("tensor<64xf16, #ttg.slice<{{dim = 2, parent = {BLOCKED}}}>>"), "`dim` is 2");
    for (operand, parent, cause) in
        [(1, WGMMA, "shared memory"), (2, WGMMA, "`opIdx` is 2"), (0, LINEAR, "of #ttg.linear")]
    {
        let text = format!("tensor<64x64xf16, #ttg.dot_op<{{opIdx = {operand}, parent = {parent}, kWidth = 2}}>>");
        assert_refused(&[], &text, cause);
    }
}

#[test]
fn tensor_memory_is_refused_by_name() {
    let header = ["#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>"];
    let text = "!ttg.memdesc<3x128x128xf32, #tmem, #ttng.tensor_memory, mutable>";
    assert_refused(&header, text, "#ttng.tensor_memory_encoding is not drawn");
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let text = "tensor<64xf16, #a0>";
    assert_refused(&[], text, "#a0 is not defined");
    assert_refused(&["#a0 = #a1", "#a1 = #ttg.slice<{dim = 0, parent = #a0}>"], text, "refers to itself");
    assert_refused(&[&format!("#a0 = {}", "[".repeat(1_000_000))], text, "nested more than");

    let mut doubling: Vec<String> = (0..14).map(|level| format!("#a{level} = [#a{0}, #a{0}]", level + 1)).collect();
    doubling.push("#a14 = 1".to_owned());
    assert_refused(&doubling.iter().map(String::as_str).collect::<Vec<_>>(), text, "more than 2048 values");
}

#[test]
fn a_type_that_is_cut_short_is_not_listed() {
    let text = format!("tensor<64x64xf16, {BLOCKED}>");
    for length in 0..text.len() {
        assert!(types_on(&text[..length], &Aliases::default()).is_empty());
    }
}

#[test]
fn damaged_types_never_panic() {
    let pieces =
        ["0", "1", "2", "3", "8", "64", "1073741824", "2147483648", "99999999999999999999", "", "1, 1", "1x1", "é"];
    let marks = ["<", ">", "[", "]", "{", "}", ",", "#", "\"", "x", "=", "[]", ""];
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut drawn, mut refused) = (0, 0);
    for line in include_str!("printer/recorded.txt").lines() {
        let original = line.split('\t').next().unwrap();
        for _ in 0..100 {
            let mut characters: Vec<String> = original.chars().map(String::from).collect();
            let digits: Vec<usize> = original.match_indices(char::is_numeric).map(|(position, _)| position).collect();
            for _ in 0..rng.usize(1..4) {
                characters[rng.choice(&digits).copied().unwrap()] = rng.choice(pieces).unwrap().to_owned();
            }
            if rng.usize(..4) == 0 {
                characters[rng.usize(..original.len())] = rng.choice(marks).unwrap().to_owned();
            }
            for found in types_on(&characters.concat(), &Aliases::default()) {
                let last = |shape: &[usize]| shape.iter().map(|size| size - 1).collect::<Vec<_>>();
                match found.layout() {
                    Ok(Layout::Distributed(layout)) => {
                        assert!(layout.holder(&last(layout.shape())).unwrap().thread < layout.threads());
                        assert!(layout.copies() >= 1);
                        drawn += 1;
                    }
                    Ok(Layout::Shared(layout)) => assert!(layout.offset_bytes(&last(layout.shape())).is_some()),
                    Err(_) => refused += 1,
                }
            }
        }
    }
    assert!(drawn > 1000 && refused > 1000, "{drawn} drawn, {refused} refused");
}
