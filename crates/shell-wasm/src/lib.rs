//! Converts and forwards. It is a module of its own, so that only its users download a bash parser.

use serde_json::json;
use toolbatch_shell::Unknown;
use wasm_bindgen::prelude::*;

/// Smaller and faster than the default allocator.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// JSON text: `{ reads, writes }`, or `{ unknown, redefines }` with the reason.
#[wasm_bindgen]
pub fn effects(command: &str, folder: Option<String>) -> String {
    let answer = match toolbatch_shell::effects(command, folder.as_deref()) {
        Ok(effects) => json!({ "reads": effects.reads, "writes": effects.writes }),
        Err(unknown) => json!({ "unknown": unknown.to_string(), "redefines": unknown == Unknown::Redefines }),
    };
    answer.to_string()
}
