//! Random chains of inlined calls, written in each language's way, are read back.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::source_maps::stated_in;
use tilescope_model::Language;

/// A file's number and a line, from the innermost frame outwards.
type Chain = Vec<(usize, u32)>;

const FILES: [&str; 3] = ["/src/kernel.py", "/src/my (2)/parts.py", "/lib/standard.py"];

fn name(file: usize) -> &'static str {
    FILES[file].rsplit('/').next().unwrap()
}

fn mlir(chains: &[Chain]) -> String {
    let (mut body, mut aliases) = (String::new(), String::new());
    for (at, chain) in chains.iter().enumerate() {
        let place = |&(file, line): &(usize, u32)| format!("\"v\"(\"{}\":{line}:1)", FILES[file]);
        let nested = match at % 2 {
            0 => chain.iter().map(place).reduce(|callee, caller| format!("callsite({callee} at {caller})")),
            _ => chain.iter().rev().map(place).reduce(|caller, callee| format!("callsite({callee} at {caller})")),
        };
        writeln!(aliases, "#loc{at} = loc(fused[unknown, {}])", nested.unwrap()).unwrap();
        writeln!(body, "  op{at} loc(#loc{at})").unwrap();
    }
    body + &aliases
}

fn llvm(chains: &[Chain]) -> String {
    let mut text = String::new();
    for (at, chain) in chains.iter().enumerate() {
        writeln!(text, "  op{at}, !dbg !{at}10").unwrap();
        for (depth, (file, line)) in chain.iter().enumerate() {
            let caller =
                if depth + 1 < chain.len() { format!(", inlinedAt: !{at}1{}", depth + 1) } else { String::new() };
            writeln!(text, "!{at}1{depth} = distinct !DILocation(line: {line}, scope: !{file}{caller})").unwrap();
        }
    }
    for (file, path) in FILES.iter().enumerate() {
        let folder = path.rsplit_once('/').unwrap().0;
        writeln!(text, "!{file} = distinct !DISubprogram(name: \"f\", file: !9{file})").unwrap();
        writeln!(text, "!9{file} = !DIFile(filename: \"{}\", directory: \"{folder}\")", name(file)).unwrap();
    }
    text
}

fn assembly(chains: &[Chain], language: Language) -> String {
    let mut text = String::new();
    for (at, chain) in chains.iter().enumerate() {
        // As in real code, a call site has a column of its own at each depth.
        let frames = Vec::from_iter(
            chain.iter().zip((0..chain.len()).rev()).map(|(&(file, line), column)| (file, line, column)),
        );
        match language {
            Language::Ptx => (0..frames.len()).rev().for_each(|depth| {
                let (file, line, column) = frames[depth];
                let caller = frames
                    .get(depth + 1)
                    .map(|(file, line, column)| format!(", function_name f, inlined_at {file} {line} {column}"));
                writeln!(text, "\t.loc\t{file} {line} {column}{}", caller.unwrap_or_default()).unwrap();
            }),
            Language::Amdgcn => {
                let places = Vec::from_iter(
                    frames.iter().map(|&(file, line, column)| format!("{}:{line}:{column}", name(file))),
                );
                writeln!(
                    text,
                    "\t.loc\t{} {} 1 ; {}{}",
                    frames[0].0,
                    frames[0].1,
                    places.join(" @[ "),
                    " ]".repeat(frames.len() - 1)
                )
                .unwrap();
            }
            _ => (0..frames.len()).for_each(|depth| {
                let places =
                    frames[depth..].iter().take(2).map(|&(file, line, _)| format!("\"{}\", line {line}", FILES[file]));
                writeln!(text, "\t//## File {}", Vec::from_iter(places).join(" inlined at ")).unwrap();
            }),
        }
        writeln!(text, "\t{}op{at} ", if language == Language::Sass { "/*0010*/ " } else { "" }).unwrap();
    }
    FILES.iter().enumerate().for_each(|(file, path)| writeln!(text, "\t.file\t{file} \"{path}\"").unwrap());
    text
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_instruction_gets_its_whole_chain(chains in prop::collection::vec(prop::collection::vec((0..3usize, 1..4u32), 1..5), 1..9)) {
        for language in [Language::Mlir, Language::Llvm, Language::Ptx, Language::Amdgcn, Language::Sass] {
            let text = match language {
                Language::Mlir => mlir(&chains),
                Language::Llvm => llvm(&chains),
                _ => assembly(&chains, language),
            };
            let lines = Vec::from_iter(text.lines());
            let map = stated_in(&lines, language);
            for (at, chain) in chains.iter().enumerate() {
                let line = lines.iter().position(|line| line.contains(&format!("op{at}"))).unwrap() as u32 + 1;
                let found = Vec::from_iter(map[&line].iter().map(|(place, _)| (&*place.file, place.line)));
                prop_assert_eq!(found, Vec::from_iter(chain.iter().map(|&(file, line)| (FILES[file], line))), "{}", text);
            }
        }
    }
}

#[test]
fn odd_locations_resolve_or_stay_unmapped() {
    let lines_of = |text: &str, language| {
        Vec::from_iter(
            stated_in(&Vec::from_iter(text.lines()), language).iter().map(|(&at, frames)| (at, frames[0].0.line)),
        )
    };
    let mlir = "a loc(#loc)\nb loc(#loc1)\nc loc(callsite(unknown at #loc1))\nd loc(#loc2)\n\
                #loc = loc(\"k.py\":3:0)\n#loc1 = loc(\"k.py\":4:0)\n#loc2 = loc(callsite(#loc2 at #loc2))";
    assert_eq!(lines_of(mlir, Language::Mlir), [(1, 3), (2, 4), (3, 4), (5, 3), (6, 4)]);
    let after_line_zero = ".file 1 \"/a\" \"k.py\"\n.loc 1 7 2\nv_one\n.loc 1 0 0 is_stmt 0 ; k.py:0\nv_two";
    assert_eq!(lines_of(after_line_zero, Language::Amdgcn), [(2, 7), (3, 7)]);
}
