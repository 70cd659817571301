//! The loops and branches that are open at a line of TTGIR.

#[derive(Default)]
pub(super) struct Nesting {
    /// The outermost comes first.
    regions: Vec<Region>,
}

struct Region {
    margin: usize,
    is_loop: bool,
    /// Whether a dot has stood directly in it so far, and whether one has stood in a loop inside it.
    has_dot: bool,
    has_loop_of_dots: bool,
}

impl Nesting {
    /// Closes the regions that a line at this margin is outside of, and opens the one that its operation starts.
    pub fn go_to(&mut self, margin: usize, operation: &str) {
        while self.regions.last().is_some_and(|region| margin <= region.margin) {
            self.regions.pop();
        }
        let is_loop = operation == "scf.for" || operation == "scf.while";
        if is_loop || operation == "scf.if" {
            self.regions.push(Region { margin, is_loop, has_dot: false, has_loop_of_dots: false });
        }
    }

    pub fn loop_depth(&self) -> usize {
        self.regions.iter().filter(|region| region.is_loop).count()
    }

    fn innermost_loop(&self) -> Option<usize> {
        self.regions.iter().rposition(|region| region.is_loop)
    }

    pub fn note_dot(&mut self) {
        let outside = self.innermost_loop().unwrap_or(0);
        for region in &mut self.regions[..outside] {
            region.has_loop_of_dots = true;
        }
        if let Some(region) = self.regions.last_mut() {
            region.has_dot = true;
        }
    }

    /// Whether this place runs once for many trips of a dot before it. A persistent kernel finishes a tile after its
    /// inner loop or, if the two loops were flattened, in a branch.
    pub fn is_epilogue(&self) -> bool {
        let Some(position) = self.innermost_loop() else { return false };
        let is_in_branch = position + 1 < self.regions.len();
        let around = &self.regions[position];
        around.has_loop_of_dots || (around.has_dot && is_in_branch)
    }
}
