use crate::model::{
    diff::diff,
    highlight::{Kind, highlight},
};

#[test]
fn highlighting_keeps_every_character() {
    let code = r#"const é = { "a\"": "b: \\", n: -1.5e3, t: null } "open\"#;
    let coloured: Vec<_> = highlight(code).into_iter().filter(|(kind, _)| *kind != Kind::Plain).collect();
    assert_eq!(
        coloured[..3],
        [(Kind::Keyword, "const"), (Kind::Key, r#""a\"""#), (Kind::Text, r#""b: \\""#)]
    );
    assert_eq!(coloured[4], (Kind::Constant, "-1.5e3"));
    for code in [code.into(), code.repeat(2000)] {
        assert_eq!(highlight(&code).into_iter().map(|(_, piece)| piece).collect::<String>(), code);
    }
}

#[test]
fn a_diff_has_every_change_however_late() {
    let numbered: Vec<String> = (0..20_000).map(|number| format!("line {number}\n")).collect();
    let mut changed = numbered.clone();
    changed[19_999] = "last".into();
    changed.drain(15_000..17_500);
    changed.splice(9000..9000, (0..1500).map(|number| format!("new {number}\n")));
    changed[0] = "first\n".into();
    let (before, after) = (numbered.concat(), changed.concat());
    let (lines, has_more) = diff(&before, &after, usize::MAX);
    let mut patched: Vec<&str> = before.lines().collect();
    for line in lines.iter().filter(|line| line.sign == '-') {
        patched.remove(patched.iter().position(|other| *other == line.text).unwrap());
    }
    patched.extend(lines.iter().filter(|line| line.sign == '+').map(|line| line.text));
    let mut expected: Vec<&str> = after.lines().collect();
    patched.sort_unstable();
    expected.sort_unstable();
    assert!(patched == expected && !has_more);
    assert_eq!(lines.iter().filter(|line| line.sign == '+').count(), 1502);

    let (start, has_more) = diff(&before, &after, 1);
    let start: Vec<_> = start.iter().map(|line| (line.sign, line.text)).collect();
    assert_eq!(
        (start, has_more),
        (vec![('-', "line 0"), ('+', "first"), (' ', "line 1"), (' ', "line 2")], true)
    );
}

#[test]
fn a_very_long_line_is_shown_around_its_change() {
    let [before, after] = ["old", "new"].map(|word| format!("{0}{word}{0}", "é".repeat(5000)));
    let (lines, _) = diff(&before, &after, 1);
    let [old, new] = [lines[0], lines[1]].map(|line| line.parts(false));
    assert_eq!([&old[1], &new[1]], ["old", "new"]);
    assert!(new.concat().len() < 2100 && lines[1].parts(true).concat() == after);
    for (before, after) in [("é", "è"), ("aé", "a"), ("aa", "aaa"), ("xé", "yĩ"), ("", "b")] {
        let [before, after] = [before, after].map(|end| "a".repeat(200) + end);
        let texts: Vec<_> =
            diff(&before, &after, 1).0.iter().map(|line| line.parts(false).concat()).collect();
        assert_eq!(texts, [before, after]);
    }
}
