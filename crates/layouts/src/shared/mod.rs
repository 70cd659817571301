//! Layouts that give each element of a buffer an offset in shared memory.

mod swizzles;

use crate::attribute::parse_start;
use crate::fields::{Attribute, check_rank, log2};
use crate::linear::{Inverse, Shape};
use crate::{Aliases, Result};

/// With this bound, a padded offset fits in 64 bits.
const MAX_PADDING: usize = 1 << 12;

#[derive(Debug, Clone)]
pub struct SharedLayout {
    /// A place is an offset in elements, without padding.
    inverse: Inverse,
    element_bytes: usize,
    paddings: Vec<Padding>,
}

/// After each `interval` elements, `length` are left unused.
#[derive(Debug, Clone)]
struct Padding {
    interval: usize,
    length: usize,
}

pub(crate) fn is_shared(attribute: &Attribute) -> bool {
    Kind::of(attribute).is_some()
}

#[derive(Clone, Copy)]
enum Kind {
    Swizzled,
    Rotating,
    Nvmma,
    Padded,
    Linear,
}

impl Kind {
    fn of(attribute: &Attribute) -> Option<Self> {
        match attribute.name.as_str() {
            "ttg.swizzled_shared" => Some(Kind::Swizzled),
            "ttg.amd_rotating_shared" => Some(Kind::Rotating),
            "ttg.nvmma_shared" => Some(Kind::Nvmma),
            "ttg.padded_shared" => Some(Kind::Padded),
            "ttg.shared_linear" => Some(Kind::Linear),
            _ => None,
        }
    }
}

impl SharedLayout {
    pub(crate) fn new(attribute: &Attribute, sizes: &[usize], element_bytes: usize) -> Result<Self> {
        let kind = Kind::of(attribute).ok_or_else(|| attribute.unsupported())?;
        let rank = match kind {
            Kind::Nvmma => attribute.number_or("rank", 2)?,
            _ if attribute.has("order") => attribute.numbers("order")?.len(),
            _ => attribute.vectors("offset")?.first().map_or(sizes.len(), Vec::len),
        };
        // One leading dimension more than the layout has counts the buffers of a pipeline.
        let sizes = match sizes {
            _ if sizes.len() == rank => sizes,
            [buffers, rest @ ..] if *buffers > 0 && rest.len() == rank && rank > 0 => rest,
            _ => return Err(format!("The layout has rank {rank}, which does not fit the shape {sizes:?}.")),
        };
        let shape = Shape::new(sizes)?;
        let mut paddings = Vec::new();
        let bases = match kind {
            Kind::Swizzled => swizzles::swizzled(attribute, &shape, false)?,
            Kind::Rotating => swizzles::swizzled(attribute, &shape, true)?,
            Kind::Nvmma => swizzles::nvmma(attribute, &shape)?,
            Kind::Padded => {
                paddings = read_paddings(attribute)?;
                padded_bases(attribute, &shape)?
            }
            Kind::Linear => {
                attribute.check_fields(&["offset", "alignment"])?;
                listed_bases(attribute, &shape)?
            }
        };
        Ok(Self { inverse: Inverse::new(&bases, shape)?, element_bytes, paddings })
    }

    /// The shape of one buffer. For a view of a part of a buffer, this is still the whole buffer's shape.
    pub fn shape(&self) -> &[usize] {
        &self.inverse.shape.sizes
    }

    /// An element's distance from the start of its buffer. Outside the shape there is none.
    pub fn offset_bytes(&self, element: &[usize]) -> Option<u64> {
        let place = self.inverse.place(element)?;
        Some(padded_place(place as u64, &self.paddings) * self.element_bytes as u64)
    }
}

fn padded_place(place: u64, paddings: &[Padding]) -> u64 {
    let added = paddings.iter().map(|padding| (place / padding.interval as u64).saturating_mul(padding.length as u64));
    added.fold(place, u64::saturating_add)
}

/// The room that one CTA needs for a buffer of so many elements, under the layout that the text starts with. `None` if
/// its padding is not understood.
pub fn stored_elements(layout: &str, aliases: &Aliases, elements: u64) -> Option<u64> {
    let Some(attribute) = parse_start(layout, aliases) else {
        return (!layout.contains("padded_shared")).then_some(elements);
    };
    let mut elements = elements / attribute.share_count();
    if attribute.flag("fp4Padded") == Ok(true) {
        elements = elements.saturating_mul(2);
    }
    let paddings = read_paddings(&attribute).ok()?;
    // Nothing follows the last element.
    Some(elements.checked_sub(1).map_or(0, |last| padded_place(last, &paddings).saturating_add(1)))
}

fn read_paddings(attribute: &Attribute) -> Result<Vec<Padding>> {
    let mut paddings = Vec::new();
    for pair in attribute.vectors("padding")? {
        let &[interval, length @ 0..=MAX_PADDING] = pair.as_slice() else {
            return Err(format!("A padding must be `interval:+length`, with a length of at most {MAX_PADDING}."));
        };
        log2(interval, "padding")?;
        paddings.push(Padding { interval, length });
    }
    Ok(paddings)
}

fn padded_bases(attribute: &Attribute, shape: &Shape) -> Result<Vec<usize>> {
    if attribute.has("offset") {
        attribute.check_fields(&["padding", "offset"])?;
        return listed_bases(attribute, shape);
    }
    attribute.check_fields(&["padding", "order", "shape"])?;
    if attribute.has("shape") && attribute.numbers("shape")? != shape.sizes {
        return Err(format!("The layout's `shape` is not the buffer's, {:?}.", shape.sizes));
    }
    Ok(attribute.order(shape.rank())?.iter().flat_map(|&dimension| shape.bases(dimension)).collect())
}

fn listed_bases(attribute: &Attribute, shape: &Shape) -> Result<Vec<usize>> {
    let mut bases = Vec::new();
    for vector in attribute.vectors("offset")? {
        check_rank("offset", vector.len(), shape.rank())?;
        let basis = shape.index(&vector);
        bases.push(basis.ok_or_else(|| format!("`offset` has {vector:?}, which is outside {:?}.", shape.sizes))?);
    }
    Ok(bases)
}
