//! The addresses that take Messages requests: Anthropic's own, Bedrock's and Vertex's.

use crate::dialect::address::Address;

pub(super) fn address(before: &str, last: &str) -> Option<Address> {
    let plain = Address::default();
    match last {
        "messages" if before.ends_with("/v1") => Some(plain),
        "count_tokens" if before.ends_with("/v1/messages") => Some(Address { only_counts: true, ..plain }),
        "batches" if before.ends_with("/v1/messages") => Some(Address { is_batch: true, ..plain }),
        "invoke" | "invoke-with-response-stream" => {
            let model = before.split_once("/model/")?.1;
            Some(Address { model: Some(model.into()), is_shared: !model.contains("anthropic."), ..plain })
        }
        _ => on_vertex(before, last.strip_suffix(":rawPredict").or(last.strip_suffix(":streamRawPredict"))?),
    }
}

fn on_vertex(collection: &str, model: &str) -> Option<Address> {
    let plain = Address::default();
    match collection.split_once("/publishers/") {
        Some((_, "anthropic/models")) if model == "count-tokens" => {
            Some(Address { only_counts: true, ..plain })
        }
        Some((_, "anthropic/models")) => Some(Address { model: Some(model.into()), ..plain }),
        Some(_) => None,
        None => Some(Address { is_shared: true, ..plain }),
    }
}
