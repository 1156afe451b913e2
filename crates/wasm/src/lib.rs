//! Converts and forwards. Structured values cross as JSON text, which `JSON.parse` turns into objects
//! faster than any call for each field could.

mod command;
mod history;
mod machine;
mod shell;

use serde::{Serialize, de::DeserializeOwned};
use toolbatch::{
    Error, ErrorCode, Toolset,
    machine::mcp,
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

#[wasm_bindgen]
pub fn toolset_type(name: &str) -> Option<String> {
    Toolset::named(name).map(|toolset| toolset.definition_type().into())
}

/// Long texts come as bytes, since the default conversion of a string is slow.
fn text_of(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_default()
}

/// The messages, and whether the dialect answers with one.
#[wasm_bindgen]
pub fn assemble(reply: &[u8], outcomes: &[u8], max_output_bytes: Option<f64>) -> Thrown<String> {
    let outcomes: Vec<_> = read(text_of(outcomes), "outcomes")?;
    let most = max_output_bytes.map(|most| most as usize);
    let answered = toolbatch::host::assemble_for_host(text_of(reply), &outcomes, most).map_err(throw)?;
    Ok(format!("[[{}],{}]", answered.messages.join(","), answered.dialect.answers_with_one_message()))
}

#[wasm_bindgen]
pub fn mcp_tool_name(name: &str) -> String {
    mcp::tool_name(name)
}

#[wasm_bindgen]
pub fn mcp_output(result: &[u8]) -> String {
    mcp::output(text_of(result))
}
