//! Linear maps over bits.
//!
//! A *place* is a number for a register of a thread, or an offset in shared memory. An *index* numbers the elements
//! in row-major order. Each bit of a place has a *basis*, and a place holds the element whose index is the XOR of its
//! bits' bases. With the bases 1, 0 and 2, the places 0 to 7 hold the elements 0, 1, 0, 1, 2, 3, 2, 3.

use crate::Result;
use crate::fields::log2;

/// With this bound, every place and index fits in 32 bits.
const MAX_BITS: u32 = 30;

/// A shape whose sizes are powers of 2.
#[derive(Debug, Clone)]
pub(crate) struct Shape {
    pub sizes: Vec<usize>,
    /// The base-2 logarithm of each size.
    pub bits: Vec<u32>,
}

impl Shape {
    pub fn new(sizes: &[usize]) -> Result<Self> {
        let bits = sizes.iter().map(|&size| log2(size, "shape")).collect::<Result<Vec<_>>>()?;
        if bits.iter().sum::<u32>() > MAX_BITS {
            return Err(format!("The type has more than 2^{MAX_BITS} elements."));
        }
        Ok(Self { sizes: sizes.to_vec(), bits })
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    /// The index of the element that is at `1 << bit` along a dimension, and at 0 along the others.
    pub fn basis(&self, dimension: usize, bit: u32) -> usize {
        1 << (bit + self.bits[dimension + 1..].iter().sum::<u32>())
    }

    /// The bases that count through a whole dimension.
    pub fn bases(&self, dimension: usize) -> impl Iterator<Item = usize> {
        (0..self.bits[dimension]).map(move |bit| self.basis(dimension, bit))
    }

    pub fn index(&self, element: &[usize]) -> Option<usize> {
        if element.len() != self.rank() {
            return None;
        }
        let mut index = 0;
        for (&coordinate, &size) in element.iter().zip(&self.sizes) {
            if coordinate >= size {
                return None;
            }
            index = index * size + coordinate;
        }
        Some(index)
    }
}

/// The map from an element to the lowest place that holds it.
#[derive(Debug, Clone)]
pub(crate) struct Inverse {
    pub shape: Shape,
    /// The place for each bit of an index.
    places: Vec<usize>,
}

impl Inverse {
    /// Inverts by Gaussian elimination. The low bits of a place become pivots first, so the lowest copy is found.
    pub fn new(bases: &[usize], shape: Shape) -> Result<Self> {
        if bases.len() > MAX_BITS as usize {
            return Err(format!("The layout has more than 2^{MAX_BITS} places."));
        }
        // Entry `bit` is an index whose highest bit is `bit`, and a place that holds it.
        let mut pivots: Vec<Option<(usize, usize)>> = vec![None; shape.bits.iter().sum::<u32>() as usize];
        for (place_bit, &basis) in bases.iter().enumerate() {
            let (index, place) = reduce(&pivots, basis, 1 << place_bit);
            if index != 0 {
                pivots[index.ilog2() as usize] = Some((index, place));
            }
        }
        if pivots.contains(&None) {
            return Err("The layout gives some elements no place.".to_owned());
        }
        let places = (0..pivots.len()).map(|bit| reduce(&pivots, 1 << bit, 0).1).collect();
        Ok(Self { shape, places })
    }

    pub fn place(&self, element: &[usize]) -> Option<usize> {
        let mut index = self.shape.index(element)?;
        let mut place = 0;
        while index != 0 {
            place ^= self.places[index.trailing_zeros() as usize];
            index &= index - 1;
        }
        Some(place)
    }

    pub fn index_bits(&self) -> usize {
        self.places.len()
    }
}

/// Clears the highest bits of an index for as long as they have pivots.
fn reduce(pivots: &[Option<(usize, usize)>], mut index: usize, mut place: usize) -> (usize, usize) {
    while index != 0
        && let Some((pivot_index, pivot_place)) = pivots[index.ilog2() as usize]
    {
        index ^= pivot_index;
        place ^= pivot_place;
    }
    (index, place)
}
