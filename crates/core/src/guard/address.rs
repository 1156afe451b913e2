//! What an address says about the request that goes to it.

use percent_encoding::percent_decode_str;

/// An address that takes conversations.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Address {
    /// The clouds move the model from the body into the address.
    pub model: Option<String>,
    /// Other publishers' models are served here too, and only the body tells.
    pub is_shared: bool,
    /// It counts tokens, and takes no more than the conversation and its tools.
    pub only_counts: bool,
    /// It takes many requests in one body.
    pub is_batch: bool,
}

impl Address {
    pub fn of(url: &str) -> Option<Self> {
        let path =
            percent_decode_str(url.split(['?', '#']).next()?.trim_end_matches('/')).decode_utf8_lossy();
        let (before, last) = path.rsplit_once('/')?;
        match last {
            "messages" if before.ends_with("/v1") => Some(Self::default()),
            "count_tokens" if before.ends_with("/v1/messages") => {
                Some(Self { only_counts: true, ..Self::default() })
            }
            "batches" if before.ends_with("/v1/messages") => Some(Self { is_batch: true, ..Self::default() }),
            "invoke" | "invoke-with-response-stream" => {
                let model = before.split_once("/model/")?.1;
                Some(Self {
                    model: Some(model.into()),
                    is_shared: !model.contains("anthropic."),
                    ..Self::default()
                })
            }
            _ => Self::on_vertex(
                before,
                last.strip_suffix(":rawPredict").or(last.strip_suffix(":streamRawPredict"))?,
            ),
        }
    }

    fn on_vertex(collection: &str, model: &str) -> Option<Self> {
        match collection.split_once("/publishers/") {
            Some((_, "anthropic/models")) if model == "count-tokens" => {
                Some(Self { only_counts: true, ..Self::default() })
            }
            Some((_, "anthropic/models")) => Some(Self { model: Some(model.into()), ..Self::default() }),
            Some(_) => None,
            None => Some(Self { is_shared: true, ..Self::default() }),
        }
    }
}
