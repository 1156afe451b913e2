//! What an address says about the request that goes to it.

/// An address that takes conversations.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Address {
    /// The clouds move the model from the body into the address.
    pub model: Option<String>,
    /// Other publishers' models are served here too, and only the body tells.
    pub is_shared: bool,
    /// It counts tokens, and takes no more than the conversation and its tools.
    pub only_counts: bool,
    /// It takes many requests in one body.
    pub is_batch: bool,
}
