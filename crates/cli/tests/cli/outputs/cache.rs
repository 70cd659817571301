//! The cache of compiled objects and programs.

use std::collections::BTreeMap;
use std::fs::{File, FileTimes};
use std::path::PathBuf;
use std::time::SystemTime;

use super::{contents, mode_of, run_script, set_mode, shell, with_negate};
use crate::support::{Folder, assert_contains};

const RUN: &str = "$TILESCOPE run k.py --engine compiled --inputs want/inputs --expect want";

fn with_filled_cache() -> Folder {
    let folder = with_negate();
    run_script(&folder, &format!("$TILESCOPE run k.py --out want; {RUN}"));
    folder
}

fn entries(folder: &Folder) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    contents(&folder.path("cache/compiled"))
}

#[test]
fn damaged_entries_are_built_again() {
    let folder = with_filled_cache();
    let whole = entries(&folder);
    let object = whole.iter().find(|(name, _)| name.extension().is_some()).unwrap().1.clone().unwrap();
    // The entries are damaged in turn in each of these ways, and the program is cut short.
    for (index, (name, bytes)) in whole.iter().enumerate() {
        let mut bytes = bytes.clone().unwrap();
        let middle = bytes.len() / 2;
        match index % 4 {
            _ if name.extension().is_none() => bytes.truncate(middle),
            0 => bytes[middle] ^= 1,
            1 => bytes = object.clone(),
            2 => bytes.clear(),
            _ => bytes.fill(0),
        }
        folder.write(&format!("cache/compiled/{}", name.display()), bytes);
    }
    run_script(&folder, RUN);
    assert!(entries(&folder) == whole, "the cache is not as it was");
}

#[test]
fn the_cache_is_private_even_if_an_earlier_version_made_it() {
    let folder = with_filled_cache();
    let cache = folder.path("cache/compiled");
    assert_eq!([mode_of(&folder.path("cache")), mode_of(&cache)], [0o700; 2]);
    assert!(entries(&folder).keys().all(|name| mode_of(&cache.join(name)) & 0o077 == 0));
    set_mode(&cache, 0o777);
    run_script(&folder, RUN);
    assert_eq!(mode_of(&cache), 0o700);
}

#[test]
fn past_the_limit_the_entries_that_were_used_longest_ago_go() {
    let folder = with_filled_cache();
    let built = entries(&folder);
    let program = built.keys().find(|name| name.extension().is_none()).unwrap();
    let set_used = |name: &str, seconds: u64| {
        let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
        let file = File::open(folder.path(&format!("cache/compiled/{name}"))).unwrap();
        file.set_times(FileTimes::new().set_accessed(time)).unwrap();
    };
    // The objects are the oldest, until linking the program again uses them.
    built.keys().for_each(|name| set_used(name.to_str().unwrap(), 1));
    folder.remove(&format!("cache/compiled/{}", program.display()));
    let [older, newer] = ["a", "b"].map(|digit| digit.repeat(32));
    for (name, seconds) in [("notes.txt", 0), (&older, 2), (&newer, 3)] {
        folder.write(&format!("cache/compiled/{name}"), vec![0; 1 << 20]);
        set_used(name, seconds);
    }
    run_script(&folder, &format!("TILESCOPE_CACHE_MIB=2 {RUN}"));

    let mut kept = entries(&folder);
    kept.retain(|name, _| !built.contains_key(name));
    assert_eq!(Vec::from_iter(kept.keys().map(|name| name.to_str().unwrap())), [newer.as_str(), "notes.txt"]);
    assert_eq!(entries(&folder).len(), built.len() + 2);

    folder.remove(&format!("cache/compiled/{}", program.display()));
    run_script(&folder, &format!("TILESCOPE_CACHE_MIB=0 {RUN}"));
    assert_eq!(entries(&folder).len(), 1);

    let wrong = shell(&folder, &format!("TILESCOPE_CACHE_MIB=1G {RUN}")).output().unwrap();
    assert_contains(String::from_utf8_lossy(&wrong.stderr), "TILESCOPE_CACHE_MIB is `1G`");
}

#[test]
fn a_kernel_runs_where_no_cache_can_be_made() {
    let folder = with_negate();
    folder.write("cache", "a file");
    run_script(&folder, &format!("$TILESCOPE run k.py --out want; {RUN}"));
    assert!(contents(&folder.path("tmp")).is_empty());
}
