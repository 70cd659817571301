use super::Dense;
use crate::fault::{Result, invalid};
use crate::numbers::{Elements, Rounding};
use crate::shape;

/// Each sum runs through the inner axis in order, so that cutting a product into steps changes no bit of it.
fn accumulate<T: Copy>(
    sums: &mut [T],
    a: &[T],
    b: &[T],
    [inner, used, columns]: [usize; 3],
    step: impl Fn(T, T, T) -> T,
) {
    for (sums, a) in sums.chunks_exact_mut(columns).zip(a.chunks_exact(inner)) {
        for (&a, b) in a[..used].iter().zip(b.chunks_exact(columns)) {
            sums.iter_mut().zip(b).for_each(|(sum, &b)| *sum = step(*sum, a, b));
        }
    }
}

/// `start + a @ b`, in the accumulator's type. Leading axes are broadcast, and one axis alone is a vector.
pub(crate) fn product(a: Dense, b: Dense, start: Option<Dense>) -> Result<Dense> {
    let (is_row, is_column, length) = (a.shape.len() == 1, b.shape.len() == 1, shape::count(&b.shape));
    let (own, data_type) =
        (shape::with_rank(&a.shape, a.shape.len().max(2)), a.data_type.promoted(b.data_type).accumulator());
    let (a, b) = (a.reshaped(&own), if is_column { b.reshaped(&[length, 1]) } else { b });
    let mismatch = format!("{:?} cannot be multiplied by {:?}", a.shape, b.shape);
    let (Some((first, &[rows, inner])), Some((second, &[depth, columns]))) =
        (a.shape.split_last_chunk(), b.shape.split_last_chunk())
    else {
        return invalid(mismatch);
    };
    let used = a.valid[first.len() + 1].min(b.valid[second.len()]);
    let Some(batch) = shape::broadcast(first, second).filter(|_| inner == depth) else { return invalid(mismatch) };
    let valid = [&batch[..], &[a.valid[first.len()], b.valid[second.len() + 1]]].concat();
    let with_batch = |rows, columns| [&batch[..], &[rows, columns]].concat();
    let shape = with_batch(rows, columns);
    let kept = Vec::from_iter(
        (0..shape.len())
            .filter(|at| !(is_row && *at == batch.len() || is_column && *at == batch.len() + 1))
            .map(|at| shape[at]),
    );
    let start = start.map(|it| {
        let own = shape::with_rank(&it.shape, shape.len());
        // A product of one row has an accumulator of 16.
        let part = if own.len() == shape.len() { shape::lesser(&own, &shape) } else { own.clone() };
        it.reshaped(&own).resized(&part).cast(data_type, Rounding::Even)
    });
    if start.as_ref().is_some_and(|it| shape::broadcast(&it.shape, &shape).as_ref() != Some(&shape)) {
        return invalid(format!("what is added to the product does not have its shape, {shape:?}"));
    }
    let is_absent = a.is_absent() || b.is_absent();
    let zeros = || Dense::new(data_type, &[], Elements::Integers(vec![0]).cast(data_type, Rounding::Even));
    let start = start.unwrap_or_else(zeros);
    let mut sums = if is_absent { start.holding(Elements::Absent) } else { start }.broadcast_to(&shape);
    let a = a.cast(data_type, Rounding::Even).broadcast_to(&with_batch(rows, inner));
    let b = b.cast(data_type, Rounding::Even).broadcast_to(&with_batch(inner, columns));
    for at in 0..if rows * inner * columns == 0 { 0 } else { shape::count(&batch) } {
        let [own, left, right] = [rows * columns, rows * inner, inner * columns].map(|size| at * size..(at + 1) * size);
        match (&mut sums.elements, &a.elements, &b.elements) {
            (Elements::Floats(sums), Elements::Floats(a), Elements::Floats(b)) => {
                accumulate(&mut sums[own], &a[left], &b[right], [inner, used, columns], |sum, a, b| sum + a * b);
            }
            (Elements::Integers(sums), Elements::Integers(a), Elements::Integers(b)) => {
                accumulate(&mut sums[own], &a[left], &b[right], [inner, used, columns], |sum, a, b| {
                    sum.wrapping_add(a.wrapping_mul(b))
                });
            }
            _ => break,
        }
    }
    Ok(Dense { valid, ..sums }.reshaped(&kept))
}
