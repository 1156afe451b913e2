//! What saved work is called in the list of recent work.

use toolbatch::inspect::Inspection;

use super::session::{Session, View};

const LONGEST_TITLE: usize = 80;

/// The words that a pasted text opens with.
pub fn opening(text: &str, inspection: Option<&Inspection>) -> String {
    let mut rows = inspection.iter().flat_map(|inspection| &inspection.rows);
    let question = rows.find(|row| row.role == "user" && !row.summary.is_empty());
    first_words(question.map_or(text, |row| &row.summary))
}

/// `opening` is that of the pasted text, or empty.
pub fn title(session: &Session, opening: &str) -> String {
    if !opening.is_empty() {
        return format!("History: {opening}");
    }
    match session.live_turns.first() {
        None if session.view == View::Replay => "Replay: the sample conversation".into(),
        Some(turn) => format!("Live: {}", first_words(&turn.prompt)),
        None => format!("Batch: {}", first_words(&session.user)),
    }
}

fn first_words(text: &str) -> String {
    let words: Vec<_> = text[..text.floor_char_boundary(100 * LONGEST_TITLE)]
        .split_whitespace()
        .take(LONGEST_TITLE / 2)
        .collect();
    words.join(" ").chars().take(LONGEST_TITLE).collect()
}
