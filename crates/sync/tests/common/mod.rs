use tilescope_model::{Code, Finding, Severity};

/// Puts a body into a kernel that has three tiles of 256 bytes and two tensors. The body's first line is line 1.
pub fn kernel(body: &str) -> String {
    let start = "using Row = Tile<TileType::Vec, float, 1, 64>; \
        using Window = GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<64, 64, 64, 64, 1>>; \
        AICORE void kernel(__gm__ float* x, __gm__ float* y, int64_t n, int64_t m) { \
        Row a, b, c; TASSIGN(a, 0); TASSIGN(b, 256); TASSIGN(c, 512); Window in(x); Window out(y);";
    format!("{start} {body}\n}}\n")
}

/// The errors and warnings.
pub fn faults(text: &str) -> Vec<Finding> {
    let mut findings = tilescope_sync::check("kernel.cpp", text, None).findings;
    findings.retain(|finding| finding.severity != Severity::Note);
    findings
}

pub fn codes(text: &str) -> Vec<Code> {
    faults(text).iter().map(|finding| finding.code).collect()
}
