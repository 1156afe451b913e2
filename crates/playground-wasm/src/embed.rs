//! The module of the embed. The linker leaves out live mode and all else that only the page leads to.

use toolbatch_playground::{Host, Origin, Playground};
use wasm_bindgen::prelude::*;

/// Throws a sentence if `text` cannot be read.
#[wasm_bindgen]
pub fn mount(host: Host, origin: Origin, text: &str, view: Option<String>) -> Result<Playground, String> {
    Playground::embed(host, origin, text, view.as_deref())
}

fn main() {}
