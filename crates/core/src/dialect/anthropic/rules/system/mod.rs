//! System messages inside a conversation.

pub(crate) mod system_content;
pub(crate) mod system_position;
pub(crate) mod system_unsupported;
