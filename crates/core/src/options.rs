use serde::Deserialize;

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
