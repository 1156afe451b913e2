//! Amazon Bedrock's Converse API. Its blocks have no `type`: the one key of each says what it is.

mod answer;
mod content_beside_results;
mod converse_shape;
mod json_content;
mod read;
mod reply;
mod tool_config;
mod write;

use super::{
    address::Address,
    spec::{Api, Spec},
};
use crate::{
    Dialect,
    rules::{pairing::*, shape::*},
};

pub(super) const SPEC: Spec = Spec {
    dialect: Dialect::Converse,
    detect: read::detect,
    refuse_part: |_, _| None,
    read: read::read,
    rules: &[
        &no_messages::RULE,
        &lone_surrogate::RULE,
        &converse_shape::RULE,
        &json_content::RULE,
        &wrong_role::RULE,
        &call_input::RULE,
        &call_name::RULE,
        &duplicate_id::RULE,
        &id_pattern::RULE,
        &reused_id::RULE,
        &duplicate_result::RULE,
        &displaced_result::RULE,
        &wrong_id::RULE,
        &missing_result::RULE,
        &orphan_result::RULE,
        &content_before_results::RULE,
        &split_results::RULE,
        &stale_thinking::RULE,
        &empty_text::RULE,
        &error_result::RULE,
        &empty_message::RULE,
        &split_turn::RULE,
        &tool_config::RULE,
        &content_beside_results::RULE,
    ],
    api: Some(Api { address, read_reply: reply::read, rejects: |_| false, answer: answer::answer }),
};

fn address(before: &str, last: &str) -> Option<Address> {
    let (_, model) =
        before.split_once("/model/").filter(|_| matches!(last, "converse" | "converse-stream"))?;
    Some(Address { model: Some(model.into()), ..Address::default() })
}
