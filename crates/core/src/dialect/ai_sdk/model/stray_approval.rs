use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: RuleId::StrayApproval,
    cause: "The last message answers an approval whose request or call is gone, or whose call already has its result. \
        The AI SDK throws, or runs the tool a second time.",
    help: "Keep a call, its approval request and the response together, and send a response once.",
    api_errors: &[
        "InvalidToolApprovalError",
        "references unknown approvalId",
        "ToolCallNotFoundForApprovalError",
    ],
    source: "The source of the package `ai`, version 7",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool-call","toolCallId":"toolu_a","toolName":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"tool","content":[{"type":"tool-result","toolCallId":"toolu_a","toolName":"get_weather","output":{"type":"text","value":"4 °C"}},{"type":"tool-approval-response","approvalId":"approval_a","approved":true}]}]"#,
    needs: &[Key::ApprovalId],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let Some(last) = history.messages.last() else { return };
    for response in
        history.blocks_of(last).iter().filter(|block| block.type_name() == "tool-approval-response")
    {
        let text = match history.partner(response).map(|call| history.partner(call)) {
            None => "No call has the approval that this answers.",
            Some(Some(result)) if result.message != response.message => {
                "This approval's call already has its result."
            }
            Some(_) => continue,
        };
        findings
            .add(response.json, text)
            .fix("Removed the response to an approval.", move |rewrite| rewrite.discard(response));
    }
}
