//! Extents, and positions within them. The last axis varies fastest.

/// A number for each axis. Every operation makes dozens, so the usual ranks take no allocation.
pub type Extents = smallvec::SmallVec<[usize; 4]>;

pub fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |all, extent| all.saturating_mul(*extent))
}

pub fn strides(shape: &[usize]) -> Extents {
    (1..=shape.len()).map(|axis| count(&shape[axis..])).collect()
}

pub fn position_of(index: impl IntoIterator<Item = usize>, shape: &[usize]) -> usize {
    index.into_iter().zip(shape).fold(0, |outer, (along, extent)| outer * extent + along)
}

pub fn index_of(position: usize, shape: &[usize]) -> Vec<usize> {
    shape.iter().zip(strides(shape)).map(|(extent, stride)| position / stride.max(1) % extent.max(&1)).collect()
}

/// With leading axes of one added or dropped, as far as they can be.
pub fn with_rank(shape: &[usize], rank: usize) -> Extents {
    let spare = shape.iter().take(shape.len().saturating_sub(rank)).take_while(|extent| **extent == 1).count();
    std::iter::repeat_n(1, rank.saturating_sub(shape.len())).chain(shape[spare..].iter().copied()).collect()
}

pub fn lesser(a: &[usize], b: &[usize]) -> Extents {
    a.iter().zip(b).map(|(a, b)| *a.min(b)).collect()
}

/// As NumPy broadcasts.
pub fn broadcast(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let rank = a.len().max(b.len());
    let pairs = with_rank(a, rank).into_iter().zip(with_rank(b, rank));
    pairs.map(|(a, b)| if a == b || b == 1 { Some(a) } else { (a == 1).then_some(b) }).collect()
}

/// Where each row of `extents` starts, under these strides.
pub fn row_starts(extents: &[usize], strides: &[usize]) -> Vec<usize> {
    let mut starts = if extents.contains(&0) { Vec::new() } else { vec![0] };
    for (&extent, &stride) in extents[..extents.len().saturating_sub(1)].iter().zip(strides) {
        let mut finer = Vec::with_capacity(starts.len() * extent);
        for start in starts {
            finer.extend((0..extent).map(|at| start + at * stride));
        }
        starts = finer;
    }
    starts
}

/// Where each element of `extents` lies, under these strides.
pub fn positions(extents: &[usize], strides: &[usize]) -> impl Iterator<Item = usize> + use<> {
    let (width, step) = (extents.last().copied().unwrap_or(1), strides.last().copied().unwrap_or(1));
    row_starts(extents, strides).into_iter().flat_map(move |start| (0..width).map(move |at| start + at * step))
}

/// How many leading axes lie around a view's unbroken runs, and how long each run is.
pub fn unbroken(extents: &[usize], strides: &[usize]) -> (usize, usize) {
    let (mut axes, mut length) = (extents.len(), 1);
    while axes > 0 && (extents[axes - 1] == 1 || extents[axes - 1] > 0 && strides[axes - 1] == length) {
        length *= extents[axes - 1];
        axes -= 1;
    }
    (axes, length)
}

fn broadcast_strides(from: &[usize], to: &[usize]) -> Extents {
    let from = with_rank(from, to.len());
    strides(&from).into_iter().zip(&from).map(|(stride, extent)| stride * usize::from(*extent != 1)).collect()
}

/// For each element of `shape`, its position in `from` if it lies within `part`.
pub fn within(shape: &[usize], part: &[usize], from: &[usize]) -> Vec<Option<usize>> {
    let mut found = vec![None; count(shape)];
    let part = lesser(part, shape);
    positions(&part, &strides(shape))
        .zip(positions(&part, &strides(from)))
        .for_each(|(to, from)| found[to] = Some(from));
    found
}

/// `values` of the shape `from`, cut or grown to `to`, which has the same rank.
pub fn resized<T: Copy>(values: &[T], from: &[usize], to: &[usize], new: T) -> Vec<T> {
    let mut result = vec![new; count(to)];
    let kept = lesser(from, to);
    let width = kept.last().copied().unwrap_or(1);
    for (source, target) in row_starts(&kept, &strides(from)).into_iter().zip(row_starts(&kept, &strides(to))) {
        result[target..target + width].copy_from_slice(&values[source..source + width]);
    }
    result
}

/// `values` of the shape `from`, broadcast to `to`.
pub fn repeated<T: Copy>(values: &[T], from: &[usize], to: &[usize]) -> Vec<T> {
    let steps = broadcast_strides(from, to);
    let width = to.last().copied().unwrap_or(1);
    let mut result = Vec::with_capacity(count(to));
    for start in row_starts(to, &steps) {
        if steps.last() == Some(&0) {
            result.resize(result.len() + width, values[start]);
        } else {
            result.extend_from_slice(&values[start..start + width]);
        }
    }
    result
}

/// The axis, or the item of a list, that a number names. A negative one counts from the end.
pub fn axis(number: i64, rank: usize) -> Option<usize> {
    let rank = rank as i64;
    (-rank..rank).contains(&number).then(|| number.rem_euclid(rank) as usize)
}
