use super::renaming::Renamer;
use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::DuplicateId,
    family: Family::Pairing,
    cause: "Two calls in one turn share an id: stream assembly stored a call twice, or another provider \
        numbered them alike.",
    help: "Give each call its own id, and store it once.",
    api_errors: &["ids must be unique"],
    source: "Public reports",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Lima"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"},{"type":"tool_result","tool_use_id":"toolu_a","content":"24 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let renamer = Renamer::new(history);
    for (first, call) in history.repeated_ids().filter(|(first, call)| first.turn == call.turn) {
        let finding = findings
            .add(call.json, format!("The id {} is used by two calls in this turn.", code(&call.id)))
            .about(call)
            .about(first);
        if call.link == Link::None
            && call.name() == first.name()
            && call.content().map(Json::compact) == first.content().map(Json::compact)
        {
            finding.fix("Removed the second copy of a call.", move |rewrite| rewrite.discard(call));
        } else {
            renamer.offer(finding, call);
        }
    }
}
