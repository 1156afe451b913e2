use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "browser-state",
    cause: "A `browser_state` block is malformed, repeated, or in a result that is not a successful \
        browser action's.",
    help: "Send at most one, with distinct tabs of which exactly one is active, and leave out \
        `state_changes` when nothing changed.",
    api_errors: &["browser_state"],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"navigate","input":{"url":"https://example.com"},"toolset_name":"browser"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":[{"type":"browser_state","tabs":[{"tab_id":"1","title":"Example","url":"https://example.com"}]}],"toolset_name":"browser"}]}]"#,
    needs: &[Key::Tabs],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for result in history.results().filter(|result| !result.is_error()) {
        let toolset = history.partner(result).unwrap_or(result).json.text(Key::ToolsetName);
        for (index, state) in result.json.list(Key::Content).filter(|&block| is_state(block)).enumerate() {
            let fault = match index {
                _ if toolset != "browser" => Some("is in the result of a call outside the browser toolset"),
                0 => fault(state),
                _ => Some("is the second in its result"),
            };
            if let Some(fault) = fault {
                findings
                    .add(state, format!("This `browser_state` {fault}."))
                    .about(result)
                    .fix("Kept the browser state as text.", move |rewrite| {
                        rewrite.edits.replace(state, salvage::as_text(state))
                    });
            } else if state.get(Key::StateChanges).is_some_and(Json::is_empty) {
                findings
                    .add(state, "This `browser_state` has an empty `state_changes`.")
                    .about(result)
                    .fix("Removed an empty `state_changes`.", move |rewrite| {
                        rewrite.edits.unset(state, Key::StateChanges)
                    });
            }
        }
    }
}

pub(super) fn is_state(block: Json) -> bool {
    block.text(Key::Type) == "browser_state"
}

pub(super) fn opened_tabs(state: Json<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    state
        .list(Key::StateChanges)
        .filter(|change| change.text(Key::Type) == "tab_opened")
        .map(|change| change.text(Key::TabId))
}

fn fault(state: Json) -> Option<&'static str> {
    let (tabs, changes) = (state.list(Key::Tabs), state.list(Key::StateChanges));
    let ids: FxHashSet<_> = tabs.clone().map(|tab| tab.text(Key::TabId)).collect();
    let mut downloads = FxHashSet::default();
    let mut fields = tabs.clone().chain(changes.clone()).flat_map(Json::children).filter_map(Json::string);
    if tabs.clone().count() > 100 || changes.clone().count() > 200 {
        Some("has more than 100 tabs or 200 changes")
    } else if ids.len() < tabs.clone().count() {
        Some("lists a `tab_id` twice")
    } else if !ids.is_empty() && tabs.filter(|tab| tab.is_true(Key::Active)).count() != 1 {
        Some("does not have exactly one active tab")
    } else if opened_tabs(state).any(|id| !ids.contains(&id)) {
        Some("opens a tab that is not in `tabs`")
    } else if changes
        .filter_map(|change| change.get(Key::DownloadId)?.string())
        .any(|id| !downloads.insert(id))
    {
        Some("has two changes for one download")
    } else if fields.any(|field| field.chars().count() > 4096 || field.contains(char::is_control)) {
        Some("has a field with a control character or more than 4,096 characters")
    } else {
        None
    }
}
