//! Random scripts, on which bash and the analysis must agree. No piece can name a path outside the scratch folder.

use fastrand::Rng;

use crate::{scratch::Scratch, verdict::check};

const STEPS: &[&str] = &[
    "cd sub",
    "cd empty",
    "cd missing",
    "cd portal",
    "true",
    "false",
    "x=a",
    "x=c",
    "x=new",
    "read x < a",
    "cat $x",
    ": < \"$x\"",
    ": < a",
    ": > new",
    ": > \"n$x\"",
    "exit",
];
/// Each digit stands for a step, or for another shape.
const SHAPES: &[&str] = &[
    "1; 2",
    "1 && 2",
    "1 || 2",
    "1 && 2 || 3",
    "1\n2\n3",
    "{ 1; } | { 2; }",
    "! { 1; } && 2",
    "( :; 1 ); 2",
    "if 1; then 2; fi; 3",
    "if 1; then 2; else 3; fi",
    "for x in a c; do 1; done; 2",
    "for y in [ab]; do 1; 2; done",
    ": \"$( 1 )\"; 2",
];

/// Pieces on whose borders two parsers may disagree.
const PIECES: &[&str] = &[
    " ",
    " ",
    "\t",
    "\n",
    ";",
    "'",
    "\"",
    "\\",
    "\\\n",
    "$",
    "#",
    "(",
    ")",
    "$(",
    "${x",
    "}",
    "{",
    ",",
    "$'",
    "`",
    "<(",
    "<<E",
    "<<-'E'",
    "\nE\n",
    "\n\tE\n",
    "<<<",
    "&",
    "|",
    "&&",
    ">",
    "<",
    "2",
    "x",
    "=",
    "!",
    "[",
    "]",
    "%",
    ":-",
    "\r",
    "echo ",
    ": >new",
    ">other",
    "$(: >inner)",
    "; : >last",
    "\n: >line\n",
    "\"",
    "'",
    "é",
];

fn flow(random: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return random.choice(STEPS).unwrap().to_string();
    }
    let shape = random.choice(SHAPES).unwrap();
    shape
        .chars()
        .map(|part| if part.is_ascii_digit() { flow(random, depth - 1) } else { part.to_string() })
        .collect()
}

/// Set `SCRIPTS` for a longer search.
fn check_many(make: fn(&mut Rng) -> String) {
    let count: usize = std::env::var("SCRIPTS").map_or(150, |count| count.parse().unwrap());
    let mut scratch = Scratch::new();
    let mut random = Rng::with_seed(count as u64);
    let verdicts = (0..count * 100).filter_map(|_| check(&mut scratch, &make(&mut random)).ok());
    let faults: Vec<Vec<String>> = verdicts.take(count).map(|verdict| verdict.faults).collect();
    assert_eq!(faults.len(), count, "too few scripts were understood");
    assert!(faults.iter().all(Vec::is_empty), "{}", faults.concat().join("\n"));
}

#[test]
fn folders_and_variables_are_followed_as_bash_does() {
    check_many(|random| format!("x=b; {}; : < a; : > last", flow(random, 2)));
}

#[test]
fn text_is_split_as_bash_does() {
    check_many(|random| {
        let pieces: String = (0..random.usize(3..12)).map(|_| *random.choice(PIECES).unwrap()).collect();
        format!("echo {pieces}")
    });
}
