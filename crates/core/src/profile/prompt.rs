//! What an English system prompt says about parallel calls.

const SUBJECTS: &[&str] = &[" tool", " call", " function", " invok", " operation"];
const TOGETHER: &[&str] = &[
    " parallel",
    " together ",
    " at once ",
    " simultaneous",
    " concurrent",
    " batch ",
    " batches ",
    " at the same time ",
    " same reply ",
    " multiple tool",
    " several tool",
    " more than one ",
];
const APART: &[&str] = &[
    " one at a time ",
    " one by one ",
    " sequentially ",
    " sequential tool",
    " sequential call",
    " one tool at a time ",
    " one call at a time ",
    " one tool call at a time ",
    " one tool per ",
    " one call per ",
    " one tool call per ",
    " only one tool ",
    " exactly one tool ",
    " single tool call ",
];
const NEGATIONS: &[&str] =
    &[" not ", " never ", " no ", " t ", " cannot ", " avoid", " rather than ", " instead of "];
const BANS: &[&str] = &[
    " not allowed ",
    " not permitted ",
    " not supported ",
    " unsupported ",
    " forbidden ",
    " prohibited ",
    " disabled ",
];
/// "Tools that do not depend on each other" negates no verb.
const RELATIVE_CLAUSES: &[&str] = &[
    " that do not ",
    " that don t ",
    " that have no ",
    " that are not ",
    " which do not ",
    " which don t ",
    " with no ",
];
/// "Do not hesitate to…" negates nothing.
const DOUBLE_NEGATIONS: &[&str] = &[" hesitate ", " forget ", " afraid "];
/// A sentence with one of these holds back only some calls.
const CONDITIONS: &[&str] = &[" depend", " needs ", " if ", " when ", " unless ", " guess", " same file "];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Invites,
    Forbids,
}

/// The first sentence that takes this stance.
pub(super) fn sentence_that(stance: Stance, prompt: &str) -> Option<&str> {
    let mut sentences = prompt.split_inclusive(['.', '!', '?', '\n']).map(str::trim);
    sentences.find(|sentence| stance_of(sentence) == Some(stance))
}

fn stance_of(sentence: &str) -> Option<Stance> {
    let whole = spaced(sentence);
    first(&whole, SUBJECTS)?;
    // "Do not, under any circumstances, call…" is one clause.
    let is_interrupted =
        spaced(sentence.split(',').next()?).ends_with(" not ") || whole.starts_with(" never ");
    let ends_clause = |mark| matches!(mark, ';' | ':') || mark == ',' && !is_interrupted;
    let stance = sentence.split(ends_clause).find_map(|clause| stance_of_clause(&spaced(clause)))?;
    let whole = whole.replace(" even if ", " ").replace(" even when ", " ");
    Some(stance).filter(|&stance| stance == Stance::Invites || first(&whole, CONDITIONS).is_none())
}

fn stance_of_clause(clause: &str) -> Option<Stance> {
    let together = first(clause, TOGETHER);
    let place = together.into_iter().chain(first(clause, APART)).min()?;

    let before =
        RELATIVE_CLAUSES.iter().fold(clause[..=place].to_owned(), |text, start| text.replace(start, " "));
    let is_negated = first(&before, NEGATIONS).is_some() && first(&before, DOUBLE_NEGATIONS).is_none();
    let is_banned = first(&clause[place..], BANS).is_some();
    let speaks_of_together = together == Some(place);
    Some(if speaks_of_together == (is_negated || is_banned) { Stance::Forbids } else { Stance::Invites })
}

/// Lower-case words, each between single spaces.
fn spaced(text: &str) -> String {
    let words = text
        .split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty());
    let mut spaced = String::from(" ");
    words.for_each(|word| spaced.extend([word, " "]));
    spaced.to_ascii_lowercase()
}

fn first(text: &str, phrases: &[&str]) -> Option<usize> {
    phrases.iter().filter_map(|phrase| text.find(phrase)).min()
}
