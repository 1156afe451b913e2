//! Converts and forwards. Structured values cross as JSON text, which `JSON.parse` turns into objects
//! faster than any call for each field could.

mod history;
mod machine;
mod reply;

use serde::{Serialize, de::DeserializeOwned};
use toolbatch::{
    Error, ErrorCode,
    request::{self, Draft},
};
use wasm_bindgen::prelude::*;

/// Smaller and faster than the default allocator.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// An error is thrown as its JSON text.
type Thrown<T> = Result<T, String>;

fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn throw(error: Error) -> String {
    write(&error)
}

fn invalid(message: String) -> String {
    throw(Error::new(ErrorCode::InvalidArgument, message))
}

fn read<T: DeserializeOwned>(json: &str, what: &str) -> Thrown<T> {
    serde_json::from_str(json).map_err(|error| {
        let reason = error.to_string();
        invalid(format!(
            "Invalid {what}: {}.",
            reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason)
        ))
    })
}

#[wasm_bindgen]
pub fn rules() -> String {
    write(&toolbatch::RULES)
}

#[wasm_bindgen]
pub fn build_request(draft: &str) -> Thrown<String> {
    let draft: Draft = read(draft, "request parts")?;
    Ok(format!("[{},{}]", draft.build(), write(&draft.tool_choice.effect(draft.disable_parallel_tool_use))))
}

#[wasm_bindgen]
pub fn snippet(request: &str, language: &str) -> Thrown<String> {
    Ok(request::snippet(request, read(language, "language")?))
}
