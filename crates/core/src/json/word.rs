//! The common values of `type` and `role`. They are recognised while their text is still in the
//! processor's cache, so that later passes over a large history need not fetch it again.

use strum::{EnumString, FromRepr, IntoStaticStr, VariantNames};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, FromRepr, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub(crate) enum Word {
    #[default]
    #[strum(serialize = "\0other")]
    Other,
    User,
    Assistant,
    Text,
    ToolUse,
    ToolResult,
    Thinking,
}
