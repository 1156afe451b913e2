//! The main conversation of a Claude Code transcript.
//!
//! A transcript is a tree with one line a block. Parallel calls fork it, so the chain of parents
//! from the last line misses parts of replies and some results. Those are added back by id.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::json::{Json, Key, New, Shape};

pub(super) fn is_transcript(lines: &[Json]) -> bool {
    lines.iter().any(|line| {
        line.get(Key::Message).is_some_and(|message| message.get(Key::Role).is_some())
            && line.get(Key::Role).is_none()
            && line.get(Key::Type).is_some()
    })
}

pub(super) fn conversation<'a>(lines: &[Json<'a>]) -> Vec<New> {
    // In a subagent's own file every line is a sidechain.
    let has_main = lines.iter().any(|&line| message(line).is_some() && !line.is_true(Key::IsSidechain));
    let mut seen = FxHashSet::default();
    let is_new = |line: &Json<'a>| line.get(Key::Uuid).is_none() || seen.insert(line.text(Key::Uuid));
    let lines: Vec<Json> = lines
        .iter()
        .copied()
        .filter(|line| !(has_main && line.is_true(Key::IsSidechain)))
        .filter(is_new)
        .collect();
    let chain = chain(&lines);

    let mut replies: FxHashMap<Cow<str>, Vec<Json>> = FxHashMap::default();
    let mut results: FxHashMap<Cow<str>, Vec<(usize, Json)>> = FxHashMap::default();
    for (index, &line) in lines.iter().enumerate() {
        let Some(message) = message(line) else { continue };
        if let Some(id) = reply_id(message) {
            replies.entry(id).or_default().extend(message.list(Key::Content));
        }
        for block in message.list(Key::Content).filter(|&block| is_result(block)) {
            results.entry(block.text(Key::ToolUseId)).or_default().push((index, block));
        }
    }

    let on_chain: FxHashSet<usize> = chain.iter().copied().collect();
    let mut placed = FxHashSet::default();
    let mut messages = Vec::new();
    for message in chain.iter().filter_map(|&index| message(lines[index])) {
        let role = message.get(Key::Role).map_or(New::from("user"), New::from);
        let Some(content) = message.get(Key::Content) else { continue };
        if let Some(id) = reply_id(message) {
            let Some(blocks) = replies.remove(&id) else { continue };
            let mut answers = Vec::new();
            for call in blocks.iter().filter(|block| block.text(Key::Type) == "tool_use") {
                let mut found = results.remove(&call.text(Key::Id)).unwrap_or_default();
                // A result off the chain counts only where the chain has none: the rest were rewound.
                match found.iter().any(|(line, _)| on_chain.contains(line)) {
                    true => found.retain(|(line, _)| on_chain.contains(line)),
                    false => found.truncate(1),
                }
                placed.extend(found.iter().map(|(_, block)| block.id));
                answers.extend(found.into_iter().map(|(_, block)| New::from(block)));
            }
            add(&mut messages, role, blocks.into_iter().map(New::from).collect());
            add(&mut messages, "user".into(), answers);
        } else if content.is(Shape::Array) {
            add(
                &mut messages,
                role,
                content.items().filter(|block| !placed.contains(&block.id)).map(New::from).collect(),
            );
        } else {
            messages.push(New::Object(vec![(Key::Role, role), (Key::Content, content.into())]));
        }
    }
    messages
}

fn add(messages: &mut Vec<New>, role: New, blocks: Vec<New>) {
    if !blocks.is_empty() {
        messages.push(New::Object(vec![(Key::Role, role), (Key::Content, New::Array(blocks))]));
    }
}

fn message(line: Json<'_>) -> Option<Json<'_>> {
    line.get(Key::Message).filter(|_| matches!(&*line.text(Key::Type), "user" | "assistant"))
}

fn reply_id(message: Json<'_>) -> Option<Cow<'_, str>> {
    message.get(Key::Content).filter(|content| content.is(Shape::Array))?;
    message.get(Key::Id)?.string().filter(|_| message.text(Key::Role) == "assistant")
}

fn is_result(block: Json) -> bool {
    block.text(Key::Type) == "tool_result"
}

/// The lines from the root to the last message. Lines without a `parentUuid` follow the line before.
fn chain(lines: &[Json]) -> Vec<usize> {
    let mut by_uuid: FxHashMap<_, _> =
        lines.iter().enumerate().map(|(index, line)| (line.text(Key::Uuid), index)).collect();
    by_uuid.remove("");
    let mut visited = vec![false; lines.len()];
    let mut chain = Vec::new();
    let mut next = lines.iter().rposition(|&line| message(line).is_some());
    while let Some(index) = next.filter(|&index| !visited[index]) {
        visited[index] = true;
        chain.push(index);
        next = match lines[index].member(Key::ParentUuid).map(Json::string) {
            Some(None) => None,
            // A lost line must not hide everything before it.
            parent => parent.flatten().and_then(|uuid| by_uuid.get(&uuid).copied()).or(index.checked_sub(1)),
        };
    }
    chain.reverse();
    chain
}
