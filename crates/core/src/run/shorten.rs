//! Fits a batch's outputs into a size budget.

use crate::{
    json::{Document, Edits, Json, Key, Shape},
    order::sorted,
};

/// No text is cut below this, which leaves room for the note and for the toolsets' exact skip texts.
const SHORTEST: usize = 64;

/// Cuts the longest texts of these outputs to one length, so that all fit. Each is a JSON string or a list of blocks.
pub(super) fn shorten(outputs: &mut [&mut String], most_bytes: usize) {
    let list = ["[", &outputs.iter().map(|json| json.as_str()).collect::<Vec<_>>().join(","), "]"].concat();
    let Some(shortened) = Document::parse(list).ok().and_then(|document| shortened(&document, most_bytes))
    else {
        return;
    };
    for (output, json) in outputs.iter_mut().zip(shortened.root().items()) {
        **output = json.json().into_owned();
    }
}

fn shortened<'s>(document: &Document<'s>, most_bytes: usize) -> Option<Document<'s>> {
    let mut texts = Vec::new();
    for output in document.root().items() {
        texts.push(output);
        output.items().for_each(|block| collect_texts(block, &mut texts));
    }
    let texts: Vec<_> = texts.into_iter().filter_map(|value| Some((value, value.string()?))).collect();

    let lengths = sorted(texts.iter().map(|(_, text)| text.len() as u64).collect());
    let mut left = most_bytes;
    let cap = lengths.iter().enumerate().find_map(|(index, &length)| {
        let share = left / (lengths.len() - index);
        left -= share.min(length as usize);
        (length as usize > share).then_some(share.max(SHORTEST))
    })?;

    let mut edits = Edits::default();
    texts
        .iter()
        .filter(|(_, text)| text.len() > cap)
        .for_each(|(value, text)| edits.replace(*value, &*cut(text, cap)));
    Some(edits.apply(document))
}

fn collect_texts<'a>(block: Json<'a>, texts: &mut Vec<Json<'a>>) {
    let plain_document = block
        .get(Key::Source)
        .filter(|source| source.has_text(Key::Type, "text"))
        .and_then(|source| source.get(Key::Data));
    texts.extend(
        [block.get(Key::Text), block.get(Key::Content), plain_document]
            .into_iter()
            .flatten()
            .filter(|value| value.is(Shape::String)),
    );
    block.list(Key::Content).for_each(|inner| collect_texts(inner, texts));
}

/// Keeps both ends, since logs put their verdict last.
fn cut(text: &str, most: usize) -> String {
    let note = |bytes: usize| format!("\n[… {bytes} bytes truncated …]\n");
    let room = most.saturating_sub(note(text.len()).len());
    let head = text.floor_char_boundary(room - room / 4);
    let tail = text.ceil_char_boundary(text.len() - room / 4);
    [&text[..head], &note(tail - head), &text[tail..]].concat()
}
