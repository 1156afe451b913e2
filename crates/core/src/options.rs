use serde::{Deserialize, Serialize};

/// How to judge a history.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CheckOptions", optional_fields))]
pub struct Options {
    /// The model, for an input that names none. With no model, rules about models stay quiet.
    pub model: Option<String>,
    /// Where the request goes. The default is `anthropic`.
    pub endpoint: Option<Endpoint>,
    /// Whether the last calls are still running. The default is true for transcripts only.
    pub open: Option<bool>,
    /// Whose rules apply. By default the shape of the history decides.
    pub dialect: Option<Dialect>,
}

/// The kinds of server that take Messages requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Endpoint {
    /// Merges consecutive messages of one role.
    Anthropic,
    /// Does not merge them, as on Bedrock Converse and DeepSeek.
    Strict,
}

/// The shapes in which a conversation with Claude is kept.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub enum Dialect {
    /// Anthropic's Messages API.
    #[default]
    Anthropic,
    /// OpenAI Chat Completions, in which gateways serve Claude.
    Openai,
    /// Amazon Bedrock's Converse API.
    Converse,
    /// The model messages of Vercel's AI SDK.
    AiSdk,
    /// The AI SDK's UI messages, which `useChat` stores.
    AiSdkUi,
    /// The messages of LangChain and LangGraph.
    Langchain,
}

impl Dialect {
    /// Whether all results of a batch go into one message.
    pub fn answers_with_one_message(self) -> bool {
        self != Self::Openai
    }
}
