//! Hostile text gets an answer on a small stack. Were any of it to take exponential time, these would never end.

use toolbatch_shell::{Unknown, effects};

const STACK: usize = 1 << 20;
const PAST_THE_LIMIT: usize = 200_000;

/// A start, an opening to repeat, a middle, and a closing to repeat.
const SHAPES: &[[&str; 4]] = &[
    ["", "( ", "ls", " )"],
    ["", "( :; ", "ls", " )"],
    ["", "{ ", "ls", "; }"],
    ["", "{ echo } done fi; ", "ls", "; }"],
    ["", "echo $(", "ls", ")"],
    ["", "echo \"$(", "ls", ")\""],
    ["", "echo \"a$( (", "ls", ") )\""],
    ["", "echo $({ { { ", "ls", "; }; }; })"],
    ["", "cat <(", "ls", ")"],
    ["", "cat < <(", "ls |", ")"],
    ["echo ", "${a:-", "b", "}"],
    ["echo ", "$((", "1", "))"],
    ["echo ", "a[", "1", "]"],
    ["echo ", "a[$(", "1", ")]"],
    ["echo ", "a[\"$(", "1", ")\"]"],
    ["echo ", "{a,", "b", "}"],
    ["", "if ", "ls", "; then :; fi"],
    ["", "if :; then :; else ", "ls", "; fi"],
    ["", "case a in a) ", "ls", " ;; esac"],
    ["", "time -p case a in (a) ", "ls", " ;; esac"],
    ["", "coproc ", "ls", ""],
    ["", "a ( ) { ", "ls", "; }"],
    ["[[ ", "! ", "a ]]", ""],
    ["", "! ", "ls", ""],
    ["", "while cd a; do ", "ls", "; done"],
    ["", "for a in 1 2 3 4 5 6 7 8 9; do ", "cat $a", "; done"],
    ["a=aa; ", "a=$a$a; ", "cat $a", ""],
    ["", "cd a; ", "ls", ""],
    ["", "ls && ", "ls", " | cat"],
    ["", "env ", "ls", ""],
    ["", "cat <<A\nA\n", "ls", ""],
    ["cat <<A ", "a ", "\n", "b\n"],
    ["git log -", "p", "", ""],
    ["echo ", "9", ">a", ""],
    ["cat ~", "9", "", ""],
    ["cat <<", "'", "", ""],
    ["sed 's/", "[[:a:]", "/b/'", ""],
];

#[test]
fn nesting_and_repetition_end_quickly() {
    let checks = std::thread::Builder::new().stack_size(STACK).spawn(|| {
        for [start, opening, middle, closing] in SHAPES {
            for count in [1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33, 500, 2000, PAST_THE_LIMIT] {
                let open = format!("{start}{}{middle}", opening.repeat(count));
                let closed = format!("{open}{}", closing.repeat(count));
                for command in [open, closed] {
                    let in_folder = effects(&command, Some("/app"));
                    let in_session = effects(&command, None);
                    if count == PAST_THE_LIMIT {
                        assert_eq!(in_folder, Err(Unknown::TooLarge), "{opening}");
                        assert_eq!(in_session, Err(Unknown::Redefines), "{opening}");
                    }
                }
            }
        }
    });
    checks.unwrap().join().unwrap();
}

#[test]
fn a_long_here_document_is_understood() {
    let command = format!("cat > a <<'END'\n{}END", "if (a[b]) { `c` }\n".repeat(7000));
    assert_eq!(effects(&command, Some("/app")).unwrap().writes, ["/app/a"]);
}

#[test]
fn many_paths_stand_for_everything() {
    let names: String = (0..100).map(|number| format!(" {number}")).collect();
    assert_eq!(effects(&format!("rm{names}"), Some("/app")).unwrap().writes, ["/"]);
}
