//! Converts and forwards. It is a module of its own, so that only its users download a bash parser.

use serde_json::json;
use toolbatch_shell::Shell;
use wasm_bindgen::prelude::*;

/// Smaller and faster than the default allocator.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// JSON text: `{ isRedefined }`, to pass back with the next command, and `effects: { reads, writes }`,
/// or else why they are `unknown`.
#[wasm_bindgen]
pub fn effects(command: &str, folder: Option<String>, is_redefined: bool) -> String {
    let mut shell = Shell { is_redefined };
    let effects = shell.effects(command, folder.as_deref());
    let mut answer = json!({ "isRedefined": shell.is_redefined });
    match effects {
        Ok(effects) => answer["effects"] = json!({ "reads": effects.reads, "writes": effects.writes }),
        Err(unknown) => answer["unknown"] = unknown.to_string().into(),
    }
    answer.to_string()
}
