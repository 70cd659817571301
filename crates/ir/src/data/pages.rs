//! A tensor's bytes. It keeps only the pages that were written, so a large one costs little.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tilescope_simd::digest;
use tilescope_syntax::DataType;

use super::numbers::Elements;

pub const PAGE: usize = 4096;
/// As a float of any width this is a NaN.
pub const UNDEFINED: u8 = 0xFF;

/// Bytes that never change, so that every run can use the same copy.
#[derive(Clone, Debug)]
pub struct SharedBytes(Arc<(Vec<u8>, OnceLock<u128>)>);

impl From<Vec<u8>> for SharedBytes {
    fn from(bytes: Vec<u8>) -> SharedBytes {
        SharedBytes(Arc::new((bytes, OnceLock::new())))
    }
}

impl std::ops::Deref for SharedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.0
    }
}

/// What a tensor holds until it is written.
#[derive(Clone, Debug)]
pub enum Fill {
    Undefined,
    /// A dry run does without it.
    Unknown,
    Repeated(SharedBytes),
}

impl Fill {
    pub fn of(elements: &Elements, data_type: DataType) -> Fill {
        match elements {
            Elements::Unknown => Fill::Unknown,
            _ => Fill::of_bytes(elements.encode(data_type).into()),
        }
    }

    pub fn of_bytes(bytes: SharedBytes) -> Fill {
        if bytes.is_empty() { Fill::Undefined } else { Fill::Repeated(bytes) }
    }

    pub fn zeros() -> Fill {
        Fill::Repeated(vec![0; 256].into())
    }

    pub fn read(&self, start: usize, mut into: &mut [u8]) {
        let Fill::Repeated(bytes) = self else { return into.fill(UNDEFINED) };
        let mut from = &bytes[start % bytes.len()..];
        while !into.is_empty() {
            let (part, rest) = into.split_at_mut(from.len().min(into.len()));
            part.copy_from_slice(&from[..part.len()]);
            (into, from) = (rest, bytes);
        }
    }

    fn digest(&self) -> u128 {
        let Fill::Repeated(bytes) = self else { return 0 };
        *bytes.0.1.get_or_init(|| digest(bytes, u64::MAX))
    }
}

/// A copy shares its bytes until one of the two is written.
#[derive(Clone, Debug)]
pub struct Page {
    bytes: Arc<[u8; PAGE]>,
    /// Of its bytes and its number. `None` from a write until [`Pages::settle`].
    digest: Option<u128>,
}

impl Page {
    pub fn digest(&self) -> Option<u128> {
        self.digest
    }
}

impl PartialEq for Page {
    fn eq(&self, other: &Page) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes) || self.bytes == other.bytes
    }
}

#[derive(Clone, Debug)]
pub struct Pages {
    pub fill: Fill,
    written: BTreeMap<usize, Page>,
    /// The numbers of the pages that have no digest, and the sum of the others' digests.
    unsettled: Vec<usize>,
    sum: u128,
}

impl Pages {
    pub fn new(fill: Fill) -> Pages {
        Pages { fill, written: BTreeMap::new(), unsettled: Vec::new(), sum: 0 }
    }

    /// By number.
    pub fn written(&self) -> &BTreeMap<usize, Page> {
        &self.written
    }

    /// These bytes, if nothing was ever written and they lie in one piece, as those of weights do.
    pub(super) fn unwritten(&self, start: usize, length: usize) -> Option<&[u8]> {
        match &self.fill {
            Fill::Repeated(bytes) if self.written.is_empty() => bytes[start % bytes.len()..].get(..length),
            _ => None,
        }
    }

    pub fn read(&self, start: usize, into: &mut [u8]) {
        let mut done = 0;
        while done < into.len() {
            let (number, within) = ((start + done) / PAGE, (start + done) % PAGE);
            let length = (PAGE - within).min(into.len() - done);
            match self.written.get(&number) {
                Some(page) => into[done..done + length].copy_from_slice(&page.bytes[within..within + length]),
                None => self.fill.read(start + done, &mut into[done..done + length]),
            }
            done += length;
        }
    }

    pub fn write(&mut self, mut start: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (number, within) = (start / PAGE, start % PAGE);
            let (part, rest) = bytes.split_at((PAGE - within).min(bytes.len()));
            let page = self.written.entry(number).or_insert_with(|| {
                let mut bytes = [0; PAGE];
                self.fill.read(number * PAGE, &mut bytes);
                self.unsettled.push(number);
                Page { bytes: bytes.into(), digest: None }
            });
            if let Some(stale) = page.digest.take() {
                self.sum = self.sum.wrapping_sub(stale);
                self.unsettled.push(number);
            }
            Arc::make_mut(&mut page.bytes)[within..within + part.len()].copy_from_slice(part);
            (start, bytes) = (start + part.len(), rest);
        }
    }

    /// Brings the digest up to date. Gives the pages that were written since the last time, by number.
    pub fn settle(&mut self) -> Vec<(usize, Page)> {
        let mut settled = Vec::new();
        for number in self.unsettled.drain(..) {
            let Some(page) = self.written.get_mut(&number) else { continue };
            let own = digest(&page.bytes[..], number as u64);
            page.digest = Some(own);
            self.sum = self.sum.wrapping_add(own);
            settled.push((number, page.clone()));
        }
        settled
    }

    /// Two tensors with the same digest have the same bytes. It costs only what was written since the last time.
    pub fn digest(&mut self) -> u128 {
        self.settle();
        self.sum.wrapping_add(self.fill.digest())
    }

    /// Takes a page that [`Pages::settle`] gave. All of its own must be settled.
    pub fn replace(&mut self, number: usize, page: Page) {
        self.sum = self.sum.wrapping_add(page.digest.unwrap_or(0));
        let replaced = self.written.insert(number, page).and_then(|old| old.digest);
        self.sum = self.sum.wrapping_sub(replaced.unwrap_or(0));
    }
}
