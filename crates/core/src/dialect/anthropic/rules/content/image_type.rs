use crate::dialect::anthropic::prelude::*;
use crate::dialect::output::image_type_of;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ImageType,
    cause: "An image's `media_type` was assumed or taken from a file name, and its bytes are another \
        format.",
    help: "Set `media_type` from the bytes.",
    api_errors: &["image appears to be", "Image does not match the provided media type"],
    source: "Public reports",
    example: r#"[
        {"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"iVBORw0KGgo="}}]}]"#,
    needs: &[Key::MediaType],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let nested = history.nested_blocks().filter(|block| block.has_text(Key::Type, "image"));
    for image in history.of_kind(Kind::Image).map(|block| block.json).chain(nested) {
        let Some(source) = image.get(Key::Source) else { continue };

        let declared = source.text(Key::MediaType);
        if let Some(actual) =
            source.get(Key::Data).and_then(image_type_of).filter(|&actual| actual != declared)
        {
            findings
                .add(
                    image,
                    format!("This image is declared as {} but its bytes are `{actual}`.", code(&declared)),
                )
                .fix("Corrected the image's `media_type`.", move |rewrite| {
                    rewrite.edits.set(source, Key::MediaType, actual)
                });
        }
    }
}
