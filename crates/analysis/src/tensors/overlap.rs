//! Which elements two dumped views of one tensor have in common.

use tilescope_ir::data::shape;
use tilescope_model::device::ArgumentRecord;

/// Elements that follow each other in both views.
pub struct SharedRun {
    /// Where it starts among the elements of each.
    pub starts: [usize; 2],
    pub length: usize,
}

/// The length of each unbroken run. By address, each run's place in its tensor and among the view's elements.
fn runs_of(view: &ArgumentRecord) -> (usize, Vec<(usize, usize)>) {
    let (axes, length) = shape::unbroken(&view.shape, &view.strides);
    let addresses = shape::positions(&view.shape[..axes], &view.strides[..axes]);
    let mut runs = Vec::from_iter(addresses.enumerate().map(|(run, address)| (view.offset + address, run * length)));
    runs.sort_unstable();
    (length, runs)
}

/// Both views must have their bytes in the dump, which bounds their sizes, and the same type.
pub fn shared_runs(views: [&ArgumentRecord; 2]) -> Vec<SharedRun> {
    if views.iter().any(|view| view.strides.len() != view.shape.len() || view.shape.contains(&0)) {
        return Vec::new();
    }
    let [(first_length, first), (second_length, second)] = views.map(runs_of);
    let mut shared = Vec::new();
    let mut passed = 0;
    for (address, position) in first {
        passed += second[passed..].partition_point(|(other, _)| other + second_length <= address);
        for &(other, other_position) in second[passed..].iter().take_while(|(other, _)| *other < address + first_length)
        {
            let start = address.max(other);
            let end = (address + first_length).min(other + second_length);
            shared.push(SharedRun {
                starts: [position + start - address, other_position + start - other],
                length: end - start,
            });
        }
    }
    shared
}
