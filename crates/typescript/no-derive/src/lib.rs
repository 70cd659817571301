//! See `tilescope-typescript`. A procedural macro needs a crate of its own.

use proc_macro::TokenStream;

#[proc_macro_derive(TS, attributes(ts, serde))]
pub fn derive_nothing(_item: TokenStream) -> TokenStream {
    TokenStream::new()
}
