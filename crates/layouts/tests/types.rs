//! Finding types on a line, and the answers that the recording of Triton's printer does not cover.

use tilescope_layouts::{Aliases, DistributedLayout, Holder, LaidOutType, Layout, Run, SharedLayout, types_on};

const HEADER: &str = r#"
#blocked = #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#blocked1 = #ttg.blocked<{sizePerThread = [4, 1], threadsPerWarp = [8, 8], warpsPerCTA = [1, 2], order = [0, 1]}>
#loc = loc("kernel.py":3:0)
#mma = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>
#shared = #ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>
#smem = #ttg.shared_memory
"#;

fn types(line: &str) -> Vec<LaidOutType> {
    types_on(line, &Aliases::of(&HEADER.lines().collect::<Vec<_>>()))
}

fn distributed(text: &str) -> DistributedLayout {
    match types(text)[0].layout() {
        Ok(Layout::Distributed(layout)) => layout,
        other => panic!("{other:?}"),
    }
}

fn shared(text: &str) -> SharedLayout {
    match types(text)[0].layout() {
        Ok(Layout::Shared(layout)) => layout,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_line_lists_its_types_with_their_columns() {
    let line = r#"%é = op "a \" tensor<8xi8, #mma>" : tensor<4xf32>, tensor<64x32x!tt.ptr<f16, 1>, #blocked1>
        -> (!ttg.memdesc<2x64x128xf8E4M3FN, #shared, #smem, mutable>,
        tensor<64x32xbf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>>) loc(#loc)"#;
    let found = types(line);
    let mut summaries = Vec::new();
    for found in &found {
        assert!(String::from_iter(line.chars().take(found.end)).ends_with(&found.text));
        assert!(found.text.ends_with('>') && found.layout().is_ok());
        let bits = found.element_bits.unwrap();
        summaries.push(format!("{:?} {} {bits} {}", found.shape, found.element_type, found.layout_name));
    }
    let expected =
        ["[64, 32] !tt.ptr<f16, 1> 64 #blocked1", "[2, 64, 128] f8E4M3FN 8 #shared", "[64, 32] bf16 16 #ttg.dot_op"];
    assert_eq!(summaries, expected);
}

#[test]
fn a_tensor_descriptor_has_the_layout_of_its_block() {
    for text in ["!tt.tensordesc<8x64xf16, #shared>", "!tt.tensordesc<tensor<8x64xf16, #shared>>"] {
        assert_eq!(types(text).len(), 1);
        assert_eq!(shared(text).offset_bytes(&[1, 8]), Some(128));
    }
}

#[test]
fn a_holder_is_a_thread_and_a_register() {
    let layout = distributed("tensor<32x16xf32, #blocked1>");
    assert_eq!((layout.lanes(), layout.warps()), (64, 2));
    assert_eq!(layout.holder(&[6, 13]), Some(Holder { thread: 105, register: 2 }));
    for outside in [&[32, 0][..], &[0, 16], &[0], &[0, 0, 0]] {
        assert_eq!(layout.holder(outside), None);
    }
}

#[test]
fn a_run_is_what_one_thread_holds_side_by_side() {
    for (text, dimension, length) in [
        ("tensor<64x128xf16, #blocked>", 1, 8),
        ("tensor<64x2xf16, #blocked>", 1, 2),
        ("tensor<64x1xf16, #blocked>", 1, 1),
        ("tensor<64x64xf16, #blocked1>", 0, 4),
        ("tensor<64x64xf32, #mma>", 1, 2),
        ("tensor<64x64xi8, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 4}>>", 0, 4),
    ] {
        assert_eq!(distributed(text).run(), Run { dimension, length }, "{text}");
    }
}

#[test]
fn a_swizzle_spreads_a_column_over_the_banks() {
    let layout = shared("!ttg.memdesc<3x16x64xf16, #shared, #smem, mutable>");
    assert_eq!(layout.shape(), [16, 64]);
    let banks: Vec<u64> = (0..9).map(|row| layout.offset_bytes(&[row, 2]).unwrap() / 4 % 32).collect();
    assert_eq!(banks, [1, 5, 9, 13, 17, 21, 25, 29, 1]);
    assert_eq!(layout.offset_bytes(&[16, 0]), None);
}

#[test]
fn a_view_is_drawn_as_its_whole_buffer() {
    let layout = shared("!ttg.memdesc<16x16xf16, #shared, #smem, mutable, 2x16x64>");
    assert_eq!(layout.shape(), [16, 64]);
    assert_eq!(layout.offset_bytes(&[7, 0]), Some((7 * 64 + 56) * 2));
}

#[test]
fn a_rotating_layout_changes_its_phases_in_each_block_of_rows() {
    let layout =
        shared("!ttg.memdesc<8x2xi8, #ttg.amd_rotating_shared<{vec = 1, perPhase = 1, maxPhase = 2, order = [1, 0]}>>");
    let columns: Vec<u64> = (0..8).map(|row| layout.offset_bytes(&[row, 0]).unwrap() % 2).collect();
    assert_eq!(columns, [0, 1, 1, 0, 0, 1, 1, 0]);
}

#[test]
fn paddings_add_up() {
    for (fields, expected) in [
        ("order = [0], shape = [8]", [0, 1, 3, 4, 8, 9, 11, 12]),
        ("offset = [[2], [1], [4]], block = []", [0, 3, 1, 4, 8, 11, 9, 12]),
    ] {
        let layout = shared(&format!("!ttg.memdesc<8xf32, #ttg.padded_shared<[2:+1, 4:+2] {{{fields}}}>, #smem>"));
        let offsets: Vec<u64> = (0..8).map(|element| layout.offset_bytes(&[element]).unwrap() / 4).collect();
        assert_eq!(offsets, expected);
    }
}

#[test]
fn the_older_spelling_of_one_cta_is_read() {
    let layout = distributed(
        "tensor<64xf32, #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [1], order = [0], \
         CTAsPerCGA = [1], CTASplitNum = [1], CTAOrder = [0]}>>",
    );
    assert_eq!(layout.holder(&[9]).unwrap().thread, 4);
}

/// Of 8 elements, the last lies after three paddings of 1 and one of 2.
#[test]
fn no_padding_follows_the_last_element() {
    let room = |layout| tilescope_layouts::stored_elements(layout, &tilescope_layouts::Aliases::of(&[]), 8);
    assert_eq!(room("#ttg.padded_shared<[2:+1, 4:+2] {order = [0], shape = [8]}>, #smem, mutable>"), Some(13));
    assert_eq!(room("#ttg.padded_shared<[2:+1] {offset = [[1], [2], [4]], block = []}>"), Some(11));
    assert_eq!(room("#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"), Some(8));
    assert_eq!(room("#ttg.padded_shared<[2:+"), None);
}

#[test]
fn each_cta_of_a_cluster_stores_only_its_part() {
    let room = |layout| tilescope_layouts::stored_elements(layout, &tilescope_layouts::Aliases::of(&[]), 8);
    assert_eq!(room("#ttg.swizzled_shared<{order = [1, 0], CTASplitNum = [2, 2]}>"), Some(2));
    assert_eq!(room("#ttg.swizzled_shared<{order = [1, 0], CGALayout = [[0, 1], [0, 0]]}>"), Some(4));
    assert_eq!(room("#ttg.shared_linear<{offset = [[1], [2]], block = [[4]]}, alignment = 16>"), Some(4));
}
