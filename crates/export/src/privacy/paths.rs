//! Takes the folders out of the paths in a text: `/home/ada/secret/kernel.py:7` becomes `…/kernel.py:7`.
//!
//! A file of the same name in another folder becomes `…2/kernel.py`. So paths that differed still do, and what referred
//! to a file still finds it.

use aho_corasick::{AhoCorasick, Anchored, BuildError, Input, MatchKind, StartKind};
use rustc_hash::FxHashSet;
use tilescope_model::marking::TextKind;

use super::{PrivateData, Redactor};

const PATH_PREFIXES: [&str; 3] = ["file://", " -I", " -L"];
const AFTER_PATH: [char; 12] = ['"', '\'', '`', ':', ',', ';', '(', ')', '<', '>', '\n', '\t'];
/// Each user has a folder of their own name in these.
const HOME_FOLDERS: [&str; 2] = ["home", "Users"];
const USUAL_TOP_FOLDERS: [&str; 16] = [
    "home",
    "Users",
    "root",
    "tmp",
    "var",
    "usr",
    "opt",
    "srv",
    "mnt",
    "media",
    "data",
    "scratch",
    "work",
    "workspace",
    "private",
    "Volumes",
];

#[derive(Default)]
pub(crate) struct PathFinder {
    /// Only knowing a path tells where it ends if it has commas or brackets, or that it is one if it is relative.
    known: Option<AhoCorasick>,
    /// The folders above the known paths.
    folders: FxHashSet<String>,
}

fn is_separator(letter: char) -> bool {
    matches!(letter, '/' | '\\')
}

fn may_precede_path(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '"' | '\'' | '`' | '(' | '[' | '{' | '<' | '=' | ',' | ';' | '@' | ':')
}

fn starts_with_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic())
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(is_separator) || starts_with_drive(path)
}

/// The name of the file or folder that `text` starts with.
fn first_name(text: &str) -> &str {
    let is_end = |letter: char| letter.is_whitespace() || is_separator(letter) || AFTER_PATH.contains(&letter);
    text.split(is_end).next().unwrap_or_default()
}

/// The length of the folders of the path that `text` starts with, if it starts with one.
fn folders_length(text: &str) -> Option<usize> {
    // Our own advice names this folder, which is the same for everyone.
    if text.starts_with("~/.triton/") {
        return None;
    }
    let root = match ["/", "~/", "../"].into_iter().find(|root| text.starts_with(root)) {
        Some(root) => root.len(),
        None if starts_with_drive(text) => "C:/".len(),
        None => return None,
    };
    let rest = text[root..].split(AFTER_PATH).next()?;
    // A division or a comment starts like this.
    if rest.starts_with([' ', '/', '*']) {
        return None;
    }
    // A folder's name may have spaces, so the path goes on until a word that is a file's name or starts another path.
    let mut length = 0;
    let mut last_separator = None;
    for word in rest.split_inclusive(' ').take_while(|word| !word.starts_with('/')) {
        if let Some(position) = word.rfind(is_separator) {
            last_separator = Some(length + position);
        }
        length += word.len();
        if word.rsplit(is_separator).next().is_some_and(|name| name.contains('.')) {
            break;
        }
    }
    Some(root + last_separator?)
}

fn is_on_disk(folders: &str, name: &str) -> bool {
    let is_in_usual_folder =
        folders.strip_prefix('/').is_some_and(|rest| USUAL_TOP_FOLDERS.contains(&first_name(rest)));
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 7 && extension.starts_with(|letter: char| letter.is_ascii_lowercase())
    });
    is_in_usual_folder || has_extension || folders.starts_with('~') || starts_with_drive(folders)
}

impl PathFinder {
    /// Relative paths are mostly what the user typed to name a run. They count only with `includes_relative`.
    pub fn knowing(paths: &[String], includes_relative: bool) -> Result<PathFinder, BuildError> {
        let mut known = FxHashSet::default();
        let mut folders = FxHashSet::default();
        for path in paths {
            let path = path.trim_end_matches(is_separator);
            if is_absolute(path) {
                known.insert(path);
                for (position, _) in path.match_indices(is_separator) {
                    if known.insert(&path[..position]) {
                        folders.insert(path[..position].to_owned());
                    }
                }
            } else if includes_relative {
                known.insert(path);
            }
        }
        known.retain(|path| path.rfind(is_separator).is_some_and(|position| position > 0));
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).start_kind(StartKind::Anchored);
        Ok(PathFinder { known: Some(builder.build(known)?), folders })
    }

    /// As [`folders_length`], with the help of the known paths.
    fn folders_length(&self, text: &str, kind: TextKind) -> Option<usize> {
        let known = self.known.as_ref().and_then(|known| known.find(Input::new(text).anchored(Anchored::Yes)));
        let Some(known) = known else {
            let length = folders_length(text)?;
            let is_path = kind == TextKind::Prose || is_on_disk(&text[..length], first_name(&text[length + 1..]));
            return is_path.then_some(length);
        };
        let (known, rest) = text.split_at(known.end());
        match rest.strip_prefix(is_separator) {
            Some("") => known.rfind(is_separator),
            Some(_) => Some(known.len() + folders_length(rest).unwrap_or(0)).max(folders_length(text)),
            None => known.rfind(is_separator).max(folders_length(text)),
        }
    }
}

impl Redactor {
    pub(super) fn without_folders(&self, text: &str, finder: &PathFinder, kind: TextKind) -> Option<String> {
        let last_separator = memchr::memrchr2(b'/', b'\\', text.as_bytes())?;
        let mut shortened = String::new();
        let mut copied = 0;
        let mut previous = ' ';
        for (start, letter) in text[..=last_separator].char_indices() {
            let may_start = may_precede_path(previous)
                || (letter == '/' && PATH_PREFIXES.iter().any(|prefix| text[..start].ends_with(prefix)));
            previous = letter;
            if start < copied || !may_start {
                continue;
            }
            let Some(length) = finder.folders_length(&text[start..], kind) else { continue };
            let mut end = start + length;
            let name = first_name(&text[end + 1..]);
            let is_user_name =
                text[start..end].rsplit(is_separator).next().is_some_and(|last| HOME_FOLDERS.contains(&last));
            // Debug information names the source's folder on its own, and any folder may be named after its user.
            let before = &text[..start];
            let is_source_folder = before.ends_with("directory: \"")
                || ((before.ends_with("; ") || before.ends_with("\t\""))
                    && finder.folders.contains(&text[start..end + 1 + name.len()]));
            let hides_name = is_user_name || is_source_folder;
            if hides_name {
                end += 1 + name.len();
            }
            let suffix = self.hide(PrivateData::Folders, &text[start..end], if hides_name { "~" } else { name });
            shortened += &format!("{}…{suffix}", &text[copied..start]);
            copied = end;
        }
        (copied > 0).then(|| shortened + &text[copied..])
    }
}
