use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "image-shape",
    cause: "An image was passed on in MCP's or OpenAI's shape.",
    help: "Put the image into `source`, as `{ type: \"base64\", media_type, data }` or `{ type: \"url\", url }`.",
    api_errors: &["image.source: Field required", "Input tag 'image_url' found"],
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
                rewrite.edits.replace(
                    block,
                    New::Object(vec![(Key::Type, "image".into()), (Key::Source, source(block))]),
                );
            });
        }
    }
}

fn source(block: Json) -> New {
    let encoded = |media_type: &str, data: New| {
        New::Object(vec![
            (Key::Type, "base64".into()),
            (Key::MediaType, media_type.into()),
            (Key::Data, data),
        ])
    };
    if let Some(data) = block.get(Key::Data) {
        return encoded(&block.text(Key::MimeType), data.into());
    }
    let url = block
        .get(Key::ImageUrl)
        .and_then(|image| image.get(Key::Url).unwrap_or(image).string())
        .unwrap_or_default();
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, data)) => encoded(media_type, data.into()),
        None => New::Object(vec![(Key::Type, "url".into()), (Key::Url, New::from(&*url))]),
    }
}
