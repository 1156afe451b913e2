//! The rules. Each file holds one: its documentation, its example, its check and its fixes.

mod finding;
mod renaming;
pub(crate) mod routine;
pub(crate) mod salvage;
mod usual;

mod async_result;
mod before_fallback;
mod block_shape;
mod browser_state;
mod cache_count;
mod cache_order;
mod cache_placement;
mod call_input;
mod call_name;
mod content_before_results;
mod displaced_result;
mod duplicate_id;
mod duplicate_result;
mod empty_compaction;
mod empty_message;
mod empty_text;
mod ends_on_thinking;
mod error_result;
mod extra_field;
mod forced_choice;
mod foreign_role;
mod id_pattern;
mod image_shape;
mod image_type;
mod lone_surrogate;
mod message_shape;
mod missing_result;
mod mixed_search_results;
mod no_messages;
mod openai_pairing;
mod orphan_result;
mod parallel_flag;
mod prefill;
mod programmatic_call;
mod result_content;
mod retired_content;
mod reused_id;
mod server_call_answered;
mod server_call_pending;
mod server_result_after_call;
mod server_result_orphan;
mod split_reply;
mod split_results;
mod split_turn;
mod stale_thinking;
mod strict_tool;
mod system_content;
mod system_position;
mod system_unsupported;
mod text_after_results;
mod thinking_dropped;
mod thinking_signature;
mod thread_fields;
mod tool_choice;
mod tool_list;
mod tool_name;
mod tool_schema;
mod toolset_definition;
mod toolset_name;
mod toolset_result;
mod undefined_tool;
mod wrong_id;
mod wrong_role;

use serde::Serialize;

pub use finding::Severity;
pub(crate) use finding::{Finding, Findings};

use crate::{Error, ErrorCode, history::History, json::Key, limits::MAX_FAULTS};

/// What every rule uses.
mod prelude {
    pub(super) use super::{Finding, Findings, Rule, Scope, Severity, salvage};
    pub(super) use crate::{
        history::{
            Block, History, Kind, Link, Message, Rewrite, Role, Turn, kept_members, message, text_block,
        },
        json::{Json, Key, New, Shape, flag},
        models::Support,
        wording::{code, list},
    };
}

/// Every rule, in the order that repair applies them: shapes and ids first, since pairing rests on them.
pub static RULES: &[Rule] = &[
    no_messages::RULE,
    lone_surrogate::RULE,
    message_shape::RULE,
    foreign_role::RULE,
    block_shape::RULE,
    result_content::RULE,
    image_shape::RULE,
    extra_field::RULE,
    wrong_role::RULE,
    call_input::RULE,
    call_name::RULE,
    duplicate_id::RULE,
    id_pattern::RULE,
    reused_id::RULE,
    before_fallback::RULE,
    duplicate_result::RULE,
    displaced_result::RULE,
    wrong_id::RULE,
    missing_result::RULE,
    orphan_result::RULE,
    server_call_answered::RULE,
    server_call_pending::RULE,
    server_result_orphan::RULE,
    server_result_after_call::RULE,
    split_reply::RULE,
    content_before_results::RULE,
    split_results::RULE,
    error_result::RULE,
    mixed_search_results::RULE,
    image_type::RULE,
    toolset_name::RULE,
    browser_state::RULE,
    toolset_result::RULE,
    programmatic_call::RULE,
    async_result::RULE,
    system_unsupported::RULE,
    system_position::RULE,
    system_content::RULE,
    thinking_signature::RULE,
    stale_thinking::RULE,
    empty_text::RULE,
    empty_message::RULE,
    ends_on_thinking::RULE,
    split_turn::RULE,
    prefill::RULE,
    retired_content::RULE,
    empty_compaction::RULE,
    cache_placement::RULE,
    cache_count::RULE,
    cache_order::RULE,
    thread_fields::RULE,
    tool_list::RULE,
    tool_schema::RULE,
    tool_name::RULE,
    toolset_definition::RULE,
    undefined_tool::RULE,
    parallel_flag::RULE,
    strict_tool::RULE,
    tool_choice::RULE,
    forced_choice::RULE,
    thinking_dropped::RULE,
    text_after_results::RULE,
    openai_pairing::RULE,
];

/// One kind of fault.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rule {
    /// The name in diagnostics.
    pub name: &'static str,
    /// The usual severity. A diagnostic has its own.
    pub severity: Severity,
    /// What the fault is and how it usually comes about.
    pub cause: &'static str,
    /// What to do.
    pub help: &'static str,
    /// Parts of the errors that the API answers with. `…` stands for any text.
    pub api_errors: &'static [&'static str],
    /// A small history with the fault, as JSON.
    pub example: &'static str,
    /// Whether the API words this fault as if a result were missing.
    #[serde(skip)]
    pub(crate) reads_as_missing_result: bool,
    #[serde(skip)]
    pub(crate) scope: Scope,
    /// The rule runs only if one of these keys occurs; with none, always.
    #[serde(skip)]
    needs: &'static [Key],
    #[serde(skip)]
    check: for<'a> fn(&'a History<'a>, &mut Findings<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Anthropic,
    /// Anthropic's cache markers. They are no part of the prefix that thinking is bound to.
    Cache,
    Openai,
    Any,
}

impl Rule {
    const DEFAULT: Self = Self {
        name: "",
        severity: Severity::Error,
        cause: "",
        help: "",
        api_errors: &[],
        example: "",
        reads_as_missing_result: false,
        scope: Scope::Anthropic,
        needs: &[],
        check: |_, _| {},
    };

    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub(crate) fn run<'a>(&self, history: &'a History<'a>) -> Result<Vec<Finding<'a>>, Error> {
        let mut findings = Findings { severity: self.severity, found: Vec::new() };
        let is_in_scope = self.scope == Scope::Any || (self.scope == Scope::Openai) == history.is_openai;
        if is_in_scope && (self.needs.is_empty() || self.needs.iter().any(|&key| history.uses(key))) {
            (self.check)(history, &mut findings);
        }
        if !findings.found.is_empty() && history.resumes() {
            findings.found.retain(|finding| !history.is_in_last_turn(finding.at));
        }
        if (self.reads_as_missing_result || self.name == orphan_result::RULE.name)
            && !findings.found.is_empty()
            && let Some(compaction) = history.last_compaction()
        {
            // The API ignores what a compaction replaces. Whether it still pairs it is not established.
            let replaced = findings.found.iter_mut().filter(|finding| finding.at.id < compaction.json.id);
            replaced.for_each(|finding| finding.severity = finding.severity.max(Severity::Warning));
        }
        if findings.found.len() > MAX_FAULTS {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("The history breaks `{}` more than {MAX_FAULTS} times.", self.name),
            ));
        }
        Ok(findings.found)
    }
}
