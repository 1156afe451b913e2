//! Facts about the computer and browser toolsets.

use serde::{Deserialize, Serialize};

/// A set of actions that Claude plans as a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toolset {
    /// Mouse, keyboard and screen.
    Computer,
    /// A web browser.
    Browser,
}

const SHARED: &str = "screenshot zoom left_click right_click middle_click double_click triple_click left_click_drag \
    left_mouse_down left_mouse_up mouse_move scroll type key hold_key wait";
const COMPUTER_ONLY: &str = "cursor_position";
const BROWSER_ONLY: &str = "navigate read_page get_page_text find form_input hover scroll_to new_tab list_tabs switch_tab close_tab \
    javascript_exec file_upload read_console read_network";

impl Toolset {
    /// Both toolsets.
    pub const ALL: [Self; 2] = [Self::Computer, Self::Browser];
    pub(crate) const OPT_IN: [&str; 4] = ["javascript_exec", "file_upload", "read_console", "read_network"];

    /// The toolset with this `toolset_name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|toolset| toolset.name() == name)
    }

    /// Its `toolset_name`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Computer => "computer",
            Self::Browser => "browser",
        }
    }

    /// The `type` of its entry in `tools`.
    pub fn definition_type(self) -> &'static str {
        match self {
            Self::Computer => "computer_toolset_20260801",
            Self::Browser => "browser_toolset_20260801",
        }
    }

    /// The names of its actions.
    pub fn members(self) -> impl Iterator<Item = &'static str> {
        SHARED.split(' ').chain(if self == Self::Computer { COMPUTER_ONLY } else { BROWSER_ONLY }.split(' '))
    }

    /// The exact result that the API documents for an action after a failed one.
    pub fn skip_text(self) -> &'static str {
        match self {
            Self::Computer => "Not executed: an earlier computer action in this turn failed.",
            Self::Browser => "Not executed: an earlier action in this turn failed.",
        }
    }
}
