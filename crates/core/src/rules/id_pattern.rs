use super::prelude::*;
use super::renaming::Renamer;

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
                .is_some_and(|rest| is_identifier(rest) && !rest.contains('-')),
            _ => is_identifier(&call.id) && call.has_string_id,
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
pub(super) fn is_identifier(text: &str) -> bool {
    const LEGAL: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte as usize] = u8::is_ascii_alphanumeric(&byte) || byte == b'_' || byte == b'-';
            byte += 1;
        }
        table
    };
    text.bytes().fold(!text.is_empty(), |legal, byte| legal & LEGAL[usize::from(byte)])
}
