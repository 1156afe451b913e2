//! What makes a `browser_state` valid.

use std::borrow::Cow;

use crate::{
    json::{Json, Key},
    names::Names,
};

pub(super) const NO_STATE: &str = "The action ran, but did not report a valid browser state.";

/// Whether this action's result must be exactly one state.
pub(super) fn is_tab_action(action: &str) -> bool {
    matches!(action, "new_tab" | "list_tabs" | "switch_tab" | "close_tab")
}

/// The first state among these blocks, if it can answer this tab action.
pub(super) fn state_for<'a>(action: &str, mut blocks: impl Iterator<Item = Json<'a>>) -> Option<Json<'a>> {
    let state = blocks.find(|&block| is_state(block))?;
    let active = state.list(Key::Tabs).filter(|tab| tab.is_true(Key::Active)).map(|tab| tab.text(Key::TabId));
    let opens_active_tab = opened_tabs(state).count() == 1 && opened_tabs(state).eq(active);
    (action != "new_tab" || opens_active_tab).then_some(state)
}

pub(super) fn is_state(block: Json) -> bool {
    block.has_text(Key::Type, "browser_state")
}

fn opened_tabs(state: Json<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    state
        .list(Key::StateChanges)
        .filter(|change| change.has_text(Key::Type, "tab_opened"))
        .map(|change| change.text(Key::TabId))
}

/// What is wrong with a state, to follow its name in a sentence.
pub(super) fn fault(state: Json) -> Option<&'static str> {
    let (tabs, changes) = (state.list(Key::Tabs), state.list(Key::StateChanges));
    let ids: Names = tabs.clone().map(|tab| tab.text(Key::TabId)).collect();
    let mut downloads = Names::default();
    let mut fields = tabs.clone().chain(changes.clone()).flat_map(Json::children).filter_map(Json::string);
    if tabs.clone().count() > 100 || changes.clone().count() > 200 {
        Some("has more than 100 tabs or 200 changes")
    } else if ids.count() < tabs.clone().count() {
        Some("lists a `tab_id` twice")
    } else if ids.count() > 0 && tabs.filter(|tab| tab.is_true(Key::Active)).count() != 1 {
        Some("does not have exactly one active tab")
    } else if opened_tabs(state).any(|id| !ids.has(&id)) {
        Some("opens a tab that is not in `tabs`")
    } else if changes.filter_map(|change| change.get(Key::DownloadId)?.string()).any(|id| !downloads.add(id))
    {
        Some("has two changes for one download")
    } else if fields.any(|field| field.chars().count() > 4096 || field.contains(char::is_control)) {
        Some("has a field with a control character or more than 4,096 characters")
    } else {
        None
    }
}
