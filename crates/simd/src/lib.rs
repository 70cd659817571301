//! The interpreter's innermost loops. They know nothing of the IR, and every profile optimises them in full.
//!
//! The instructions are chosen when the program runs: AVX-512, AVX2, SSE or NEON. All give the same bits.

pub mod convert;
mod product;
mod transpose;

pub use product::{Sizes, add_product, add_product_of_bytes};
pub use transpose::transposed;

/// Tells contents apart. It is no defence against bytes that were made to collide.
pub fn digest(bytes: &[u8], seed: u64) -> u128 {
    xxhash_rust::xxh3::xxh3_128_with_seed(bytes, seed)
}
