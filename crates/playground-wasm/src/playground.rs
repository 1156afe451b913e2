//! The module of the full page.

use toolbatch_playground::{Host, Origin, Playground, Upgraded};
use wasm_bindgen::prelude::*;

/// Throws a sentence if `text` cannot be read.
#[wasm_bindgen]
pub fn mount(host: Host, origin: Origin, text: &str) -> Result<Playground, String> {
    Playground::page(host, origin, text)
}

#[wasm_bindgen]
pub fn upgrade(session: Option<String>, pasted: Option<String>) -> Upgraded {
    toolbatch_playground::upgrade(session, pasted)
}

fn main() {}
