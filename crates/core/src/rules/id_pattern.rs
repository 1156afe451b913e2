use wide::u8x16;

use super::prelude::*;
use super::renaming::Renamer;
use crate::lanes::{equal, within};

pub(super) const RULE: Rule = Rule {
    name: "id-pattern",
    cause: "An id is empty or holds characters such as `.` and `:`, as ids from other providers do.",
    help: "Use only letters, digits, `_` and `-`, in the call and its result alike. A server call's id \
        starts with `srvtoolu_`.",
    api_errors: &["id: String should match pattern", "tool_use.id: Field required"],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"weather.get:0","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"weather.get:0","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let renamer = Renamer::new(history);
    for call in history.calls().chain(history.of_kind(Kind::ServerCall)) {
        let is_legal = match call.kind {
            Kind::ServerCall if call.type_name() == "server_tool_use" => call
                .id
                .strip_prefix("srvtoolu_")
                .is_some_and(|rest| is_identifier(rest.as_bytes()) && !rest.contains('-')),
            _ => is_identifier(call.id.as_bytes()) && call.has_string_id,
        };
        if !is_legal {
            let finding = findings
                .add(call.json, format!("The id {} is not of the form that the API accepts.", code(&call.id)))
                .about(call);
            finding.related.extend(history.partner(call).map(|result| result.json));
            renamer.offer(finding, call);
        }
    }
}

/// Whether `text` matches `[a-zA-Z0-9_-]+`.
#[inline]
pub(super) fn is_identifier(text: &[u8]) -> bool {
    let is_legal = |lane: &[u8; 16]| {
        let lane = u8x16::from_array(*lane);
        let letters = within::<b'a', b'z'>(lane) | within::<b'A', b'Z'>(lane);
        (letters | within::<b'0', b'9'>(lane) | equal::<b'_'>(lane) | equal::<b'-'>(lane)).all()
    };
    match text.last_chunk() {
        Some(last) => is_legal(last) && text.as_chunks().0.iter().all(is_legal),
        None => !text.is_empty() && is_legal(&std::array::from_fn(|index| text[index.min(text.len() - 1)])),
    }
}
