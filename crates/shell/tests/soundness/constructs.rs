//! The shell's own constructs, and the programs that have a language of their own.

use crate::{scratch::Scratch, verdict::check};

const SCRIPTS: &[&str] = &[
    "cat a | sort | uniq -c > new",
    "cat < a >> link 2> errors",
    "cat a missing &> new; cat b |& tee other",
    "> new",
    "cd sub && cat a > new",
    "cd sub && cat b",
    "cd missing; cat a > new",
    "cd missing || cat a > new",
    "! cd sub || touch new",
    "cd missing && true; touch new",
    "cd sub > missing/file; touch new",
    "{ cd sub; } > missing/file || touch new",
    "(cd sub; touch new); touch other",
    "cd sub | true; touch new",
    "cd portal && cd .. && touch new",
    "cd portal && touch ../new",
    "cd portal/.. && touch portal/../new",
    "cd && cat note > new",
    "cat ~/note \"$HOME/note\" > ~/new",
    "touch '~' \\~new",
    "if cd sub; then touch new; else touch other; fi; touch last",
    "if false; then cd sub; elif cd empty; then touch new; fi; touch last",
    "for name in a 'a b' link; do cat \"$name\" > \"$name.copy\"; done",
    "for name in sub/*; do cat \"$name\"; done",
    "file=a; for name in sub/*; do cat $file; file=b; done",
    "while read -r line; do touch new; cd sub; done < a",
    "until cd sub; do touch never; done; touch new",
    "file=a; false && file=b; cat $file",
    "file=a; read file <<< b; cat $file",
    "file=a; (file=b); echo | file=link; cat $file",
    "file='a b'; cat $file; cat \"$file\"",
    "file='sub/*'; cat $file",
    "one=sub two=$one/a; cat ${two}",
    "cat sub/* sub/{a,b}",
    "cat \"$(echo link)\" $(cat a > new)",
    "cmp <(sort a) <(cd sub && sort a)",
    "cat <<END > new\n$HOME\nEND\ntouch other",
    "cat > new <<'END'\n$(touch never)\nEND",
    "cat <<-END | sort > new\n\tone\n\tEND\ntouch other",
    "cat a \\\n  b # > never\ntouch new",
    "echo a#b > new",
    "set -euo pipefail; time cat a; exit 0",
    "mkdir -p ~/one/two sub/one/two && touch ~/one/two/new",
    "mv link moved && echo > moved",
    "for name in sub/*; do echo > moved; mv link moved; done",
    "cp b sub",
    "cp -r sub new && echo > new/b",
    "sort -ro new a; sort --output=other b",
    "sed -i.old -e s/one/two/ a",
    "sed -i '' s/one/two/ a",
    "sed -n '/[a-z]w/p; 1,2{s|a/w|x|g;p}' a",
    "find . -name a -exec grep -l one {} + -o -name b -exec cat {} \\;",
    "find sub -print0 | xargs -0 wc -l",
    "grep -r one; grep -rf sub/c sub",
    "[ -f link ] && [ \"$(cat a)\" != b ] && cat b",
];

#[test]
fn constructs_touch_only_what_is_claimed() {
    let mut scratch = Scratch::new();
    let mut faults = Vec::new();
    for script in SCRIPTS {
        match check(&mut scratch, script) {
            Ok(verdict) => faults.extend(verdict.faults),
            Err(unknown) => faults.push(format!("{script:?} is not understood: {unknown}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
