use crate::dialect::anthropic::prelude::*;
use crate::json::quote;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ImageShape,
    cause: "An image was passed on in MCP's or OpenAI's shape.",
    help: "Put the image into `source`, as `{ type: \"base64\", media_type, data }` or `{ type: \"url\", url }`.",
    api_errors: &["image.source: Field required", "Input tag 'image_url' found"],
    source: "The SDK's types",
    example: r#"[{"role":"user","content":[{"type":"image","data":"iVBORw0KGgo=","mimeType":"image/png"}]}]"#,
    needs: &[Key::MimeType, Key::ImageUrl],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for block in history.blocks.iter().map(|block| block.json).chain(history.nested_blocks()) {
        let is_foreign =
            matches!(&*block.text(Key::Type), "image" | "image_url") && block.get(Key::Source).is_none();
        if is_foreign && block.get(Key::Data).or(block.get(Key::ImageUrl)).is_some() {
            findings.add(block, "This image has no `source`.").fix("Converted the image.", move |rewrite| {
                let mut members = vec![(Key::Type, "image".into()), (Key::Source, source(block))];
                members.extend(kept_members(block, &[Key::CacheControl]));
                rewrite.edits.replace(block, New::Object(members));
            });
        }
    }
}

fn source(block: Json) -> New {
    let encoded = |media_type: New, data: New| {
        New::Object(vec![(Key::Type, "base64".into()), (Key::MediaType, media_type), (Key::Data, data)])
    };
    if let Some(data) = block.get(Key::Data) {
        return encoded(block.get(Key::MimeType).map_or("".into(), New::from), data.into());
    }
    let image = block.get(Key::ImageUrl).unwrap_or(block);
    let url = image.get(Key::Url).unwrap_or(image);
    let address = url.string().unwrap_or_default();
    match address.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, data)) => encoded(media_type.into(), New::Derived(quote(data), vec![url.id])),
        None => New::Object(vec![(Key::Type, "url".into()), (Key::Url, url.into())]),
    }
}
