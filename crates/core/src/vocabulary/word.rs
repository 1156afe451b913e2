//! The common values of `type` and `role`. They are recognised while their text is still in the
//! processor's cache, so that later passes over a large history need not fetch it again.

use strum::{FromRepr, IntoStaticStr, VariantNames};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr, IntoStaticStr, VariantNames)]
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
    Tool,
    System,
    Function,
    Developer,
    // The frameworks
    #[strum(serialize = "tool-call")]
    CallPart,
    #[strum(serialize = "tool-result")]
    ResultPart,
    #[strum(serialize = "step-start")]
    StepStart,
    ToolCall,
    Human,
    Ai,
    Constructor,
}

impl Word {
    /// Whether it is one of the words that the APIs' own histories are mostly made of.
    #[inline(always)]
    pub fn is_of_api(self) -> bool {
        (Self::User as u8..=Self::Function as u8).contains(&(self as u8))
    }

    /// Byte patterns compare in place, where a parser would make a call for each candidate.
    #[inline(always)]
    pub fn spelled(bytes: &[u8]) -> Self {
        match bytes {
            b"user" => Self::User,
            b"assistant" => Self::Assistant,
            b"text" => Self::Text,
            b"tool_use" => Self::ToolUse,
            b"tool_result" => Self::ToolResult,
            b"thinking" => Self::Thinking,
            b"tool" => Self::Tool,
            b"system" => Self::System,
            b"function" => Self::Function,
            b"developer" => Self::Developer,
            b"tool-call" => Self::CallPart,
            b"tool-result" => Self::ResultPart,
            b"step-start" => Self::StepStart,
            b"tool_call" => Self::ToolCall,
            b"human" => Self::Human,
            b"ai" => Self::Ai,
            b"constructor" => Self::Constructor,
            _ => Self::Other,
        }
    }
}
