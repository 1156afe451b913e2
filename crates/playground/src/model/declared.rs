//! Fields that a tool declares, and that its schema or a call's input lacks.

use super::{json::fields_of, setup::Tool};

pub fn first_missing<'t>(tool: &'t Tool, object: &str) -> Option<&'t String> {
    let present = fields_of(object);
    if !tool.shell.is_empty() {
        return Some(&tool.shell).filter(|field| !present.contains_key(*field));
    }
    tool.reads.iter().chain(&tool.writes).find(|field| !present.contains_key(*field))
}

/// A note on a declared field that a call's input lacks.
pub fn missing_from_input(tool: &Tool, input: &str) -> Option<String> {
    let field = first_missing(tool, input)?;
    Some(format!(
        "The tool declares the field `{field}`, which this input lacks, so the call may touch anything."
    ))
}

/// A note on a declared field that is not among the schema's properties, if it lists any.
pub fn missing_from_schema(tool: &Tool) -> Option<String> {
    let field = first_missing(tool, fields_of(&tool.schema).get("properties")?.get())?;
    Some(format!("The schema has no field `{field}`. A call without it may touch anything."))
}
