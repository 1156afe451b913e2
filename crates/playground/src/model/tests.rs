use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use toolbatch::{
    Format, Options, RULES, Toolset,
    batch::{Status, Strategy},
    check,
    request::Choice,
};

use super::{
    conversation::Conversation,
    diff::diff,
    examples,
    highlight::{Kind, highlight},
    live::{Outgoing, messages_url, outcome},
    proposal::Proposal,
    redactor::Redactor,
    session::Session,
    shell::Shell,
    stored::Work,
    supplied,
    timeline::Timeline,
    turn::{Call, Ending, Mistake, Turn},
    undo::{FieldId, State, Undo},
};

fn session(name: &str) -> Session {
    examples::named(name).unwrap().session
}

fn conversation(session: &Session) -> Conversation {
    Conversation::new(session, Shell::NotLoaded)
}

fn rules(session: &Session) -> Vec<&'static str> {
    check(&conversation(session).request, &Options::default())
        .unwrap()
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.rule.into())
        .collect()
}

fn timeline(session: &Session, strategy: Strategy) -> Timeline {
    Timeline::under(session, 0, Some(strategy), Shell::NotLoaded)
}

#[test]
fn every_scenario_is_clean_over_several_turns() {
    for (name, ..) in examples::SCENARIOS {
        let mut session = session(name);
        session.add_turn();
        assert_eq!(rules(&session), [""; 0], "{name}");
    }
}

#[test]
fn every_rule_has_an_example_that_shows_it() {
    for rule in RULES.iter().filter(|rule| !matches!(&*rule.name, "stale-thinking" | "split-turn")) {
        let report =
            check(&*examples::named(&rule.name).unwrap().pasted.unwrap(), &Options::default()).unwrap();
        assert_eq!(report.diagnostics.first().map(|diagnostic| diagnostic.rule), Some(rule.name));
    }
}

#[test]
fn each_mistake_breaks_its_rule_and_has_a_repair() {
    for (mistake, rule) in [
        (Mistake::Split, "split-results"),
        (Mistake::TextFirst, "content-before-results"),
        (Mistake::Dropped, "missing-result"),
        (Mistake::WrongId, "wrong-id"),
    ] {
        let mut session = session("two-cities");
        session.turns[0].mistakes.push(mistake);
        assert_eq!(rules(&session), [rule]);
        let proposal =
            Proposal::new(&conversation(&session).request.into(), Format::Request, &Options::default())
                .unwrap();
        assert!(!proposal.leaves_errors && proposal.before != proposal.after);
    }
}

#[test]
fn the_script_obeys_tool_choice() {
    let widths = |session: Session| {
        let exchanges = timeline(&session, Strategy::Auto).exchanges;
        exchanges.iter().map(|exchange| exchange.content.matches("tool_use").count()).collect::<Vec<_>>()
    };
    let base = session("two-cities");
    assert_eq!(widths(base.clone()), [4]);
    assert_eq!(widths(Session { disable_parallel_tool_use: true, ..base.clone() }), [1, 1, 1, 1]);
    assert_eq!(
        widths(Session { tool_choice: Choice::Tool, tool_name: "get_time".into(), ..base.clone() }),
        [2]
    );
    assert_eq!(widths(Session { tool_choice: Choice::None, ..base }), [0; 0]);
}

#[test]
fn the_timeline_shows_races_the_critical_path_and_skips() {
    let edits = session("two-edits");
    assert_eq!(
        timeline(&edits, Strategy::Parallel).bars.iter().map(|bar| bar.timing.races_with).collect::<Vec<_>>(),
        [Some(1), Some(0), None, Some(0)]
    );
    let auto = timeline(&edits, Strategy::Auto);
    assert_eq!(
        (auto.total_ms(), auto.bars.iter().map(|bar| bar.timing.is_critical).collect::<Vec<_>>()),
        (2100, vec![true, true, false, true])
    );
    let statuses: Vec<_> = timeline(&session("browser"), Strategy::Auto)
        .bars
        .iter()
        .map(|bar| bar.timing.status.unwrap())
        .collect();
    assert_eq!(statuses, [Status::Ok, Status::Error, Status::Skipped, Status::Ok]);
}

fn batch(json: &str) -> Session {
    supplied::read(json).unwrap().session
}

#[test]
fn a_reason_names_what_held_the_call_and_then_its_slot() {
    let session = batch(
        r#"{"concurrency": 2, "tools": [{"name": "edit", "writes": ["path"]}, {"name": "read", "reads": ["path"]}],
        "calls": [{"name": "edit", "input": {"path": "A.ts"}}, {"name": "read", "input": {"path": "b"}, "durationMs": 5000},
        {"name": "read", "input": {"path": "A.ts"}}, {"name": "read", "input": {"path": "A.ts"}}]}"#,
    );
    assert_eq!(
        timeline(&session, Strategy::Auto).bars[3].reason,
        "Waits for edit (call 1): edit writes `A.ts`, which this call reads. Then waits for a slot: at most 2 at once."
    );
}

#[test]
fn a_call_shows_as_succeeded_exactly_if_its_result_is_no_error() {
    let mut session = session("browser");
    let outcome = |session: &Session| {
        let is_ok = timeline(session, Strategy::Auto).bars[0].timing.status == Some(Status::Ok);
        assert_eq!(is_ok, !conversation(session).answers.contains("is_error"));
        assert_eq!(rules(session), [""; 0]);
        is_ok
    };
    for action in Toolset::Browser.members().filter(|action| action.contains("tab") || *action == "navigate")
    {
        let call = Call { name: action.into(), toolset: Some(Toolset::Browser), ..Call::default() };
        session.turns[0].calls = vec![call];
        assert!(outcome(&session), "{action}");
        session.turns[0].calls[0].output = "A title\nof two lines".into();
        assert_eq!(outcome(&session), action == "navigate");
    }
    for input in ["{\"city\":", "", "[]", "null", "{} {}", r#"{"INVALID_JSON": "{"}"#] {
        session.turns[0].calls =
            vec![Call { name: "get_weather".into(), input: input.into(), ..Call::default() }];
        assert!(!outcome(&session), "{input}");
    }
}

#[test]
fn a_sub_agents_calls_follow_a_renamed_tool_and_count_toward_the_limit() {
    let mut session = session("sub-agents");
    session.rename_tool(1, "patch".into());
    assert_eq!(
        timeline(&session, Strategy::Auto).bars[5].reason,
        "Waits for patch (call 1.2): both write `CHANGELOG.md`."
    );
    (0..200).for_each(|step| session.add_call([None, Some(0)][step % 2]));
    assert_eq!(session.turns[0].all_calls().count(), 100);
    let work = Work { session, pasted: None };
    assert_eq!(Work::from_link(&work.to_link().unwrap()), Ok(work));
    assert!(
        supplied::read(r#"{"calls": [{"calls": [{"calls": [{}]}]}]}"#).unwrap_err().contains("of their own")
    );
}

#[test]
fn recorded_times_shape_a_stream() {
    let session = batch(
        r#"{"streaming": true, "replyMs": 100, "tools": [{"name": "t", "readOnly": true}],
        "calls": [{"name": "t", "arrivesMs": 900}, {"name": "t", "arrivesMs": 40}, {"name": "t", "arrivesMs": 3000}]}"#,
    );
    let starts: Vec<_> =
        timeline(&session, Strategy::Auto).bars.iter().map(|bar| bar.timing.started_at).collect();
    assert_eq!(starts, [Some(900), Some(900), Some(3000)]);
}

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
fn calls_follow_a_tool_whose_name_passes_through_anothers() {
    let mut session = session("two-cities");
    ["", "get_", "get_time", "get_timezone"].into_iter().for_each(|name| session.rename_tool(0, name.into()));
    let names: Vec<_> = session.turns[0].calls.iter().map(|call| &*call.name).collect();
    assert_eq!(names, ["get_timezone", "get_timezone", "get_time", "get_time"]);
}

fn reply(stop_reason: &str, inputs: &[&str]) -> String {
    let call = |(index, input)| {
        format!(r#"{{"type":"tool_use","id":"toolu_{index}","name":"get_status","input":{input}}}"#)
    };
    let calls: Vec<_> = inputs.iter().enumerate().map(call).collect();
    format!(r#"{{"stop_reason":"{stop_reason}","content":[{}]}}"#, calls.join(","))
}

/// Sends the next request, which it gives, and takes `reply`.
fn exchange(session: &mut Session, reply: &str) -> String {
    let outgoing = Outgoing::new(session, "Thanks.", Shell::NotLoaded).unwrap();
    let request = outgoing.request.clone();
    session.live_turns = outgoing.answered(session, reply).unwrap();
    session.is_live = true;
    request
}

#[test]
fn a_live_call_goes_as_scripted_only_for_the_same_input() {
    let mut session = session("one-failure");
    session.turns[0].calls.swap(0, 1);
    exchange(&mut session, &reply("tool_use", &[r#"{"site":"wiki"}"#, r#"{"site":"blog"}"#]));
    let [other, same] = &session.live_turns[0].calls[..] else { panic!() };
    assert_eq!(
        (other.ending, same.ending, &*same.output),
        (Ending::Succeeds, Ending::Fails, "Connection refused")
    );
    assert!(other.output.contains("simulated"));
}

#[test]
fn a_reply_is_refused_if_its_work_could_not_be_opened_again() {
    let session = batch(r#"{"calls": [{"name": "get_status", "calls": [{}, {}, {}]}]}"#);
    let answered = |calls| {
        let outgoing = Outgoing::new(&session, "", Shell::NotLoaded).unwrap();
        outgoing.answered(&session, &reply("tool_use", &vec!["{}"; calls]))
    };
    let work =
        Work { session: Session { live_turns: answered(25).unwrap(), ..session.clone() }, pasted: None };
    assert_eq!(Work::from_text(&work.to_text()), Ok(work));
    assert!(answered(26).unwrap_err().contains("more than 100 calls"));
}

#[test]
fn what_was_sent_stays_as_it_was() {
    let mut session = session("one-failure");
    exchange(&mut session, &reply("tool_use", &[r#"{"site":"blog"}"#, r#"{"site":"shop"}"#]));
    let sent = exchange(&mut session, &reply("end_turn", &[]));
    let ran = Timeline::of(&session, 0, Shell::NotLoaded);
    (session.strategy, session.stop_on_error, session.concurrency) = (Strategy::Sequential, true, 1);
    session.user = "Something else".into();
    session.tools[0].read_only = false;
    assert_eq!(conversation(&session).request, sent);
    assert_eq!(Timeline::of(&session, 0, Shell::NotLoaded), ran);

    session.remove_last_turn();
    assert!(conversation(&session).request.contains("Not executed"));
}

#[test]
fn real_turns_that_were_stored_unfrozen_are_frozen_on_opening() {
    let mut session = session("one-failure");
    exchange(&mut session, &reply("tool_use", &[r#"{"site":"blog"}"#, r#"{"site":"shop"}"#]));
    let sent = exchange(&mut session, &reply("end_turn", &[]));
    for turn in &mut session.live_turns {
        (turn.prompt, turn.stop_reason, turn.sent) = (String::new(), String::new(), None);
    }
    let opened = Work::from_text(&Work { session, pasted: None }.to_text()).unwrap().session;
    let changed = Session {
        user: "Something else".into(),
        strategy: Strategy::Sequential,
        stop_on_error: true,
        ..opened
    };
    assert_eq!(conversation(&changed).request, sent);
}

#[test]
fn an_incomplete_reply_is_named_and_never_sent_back() {
    for (stop_reason, words) in
        [("max_tokens", "cut off"), ("refusal", "refused"), ("a_new_reason", "cut off")]
    {
        let mut session = session("one-failure");
        let first = exchange(&mut session, &reply(stop_reason, &["{}"]));
        let said = outcome(&session.live_turns[0]);
        assert!(said.contains(words) && said.contains(stop_reason), "{said}");
        assert_eq!(exchange(&mut session, &reply("tool_use", &["{}"])), first);
        assert_eq!(session.live_turns.len(), 1);
    }
}

#[test]
fn the_loop_decides_what_is_kept_of_a_reply_and_what_follows() {
    let mut session = session("one-failure");
    let paused =
        r#"{"stop_reason":"pause_turn","content":[{"type":"text","text":""},{"type":"text","text":"Hm."}]}"#;
    exchange(&mut session, paused);
    assert!(outcome(&session.live_turns[0]).contains("paused"));
    let resent = exchange(&mut session, &reply("end_turn", &["{}"]));
    assert!(resent.contains("Hm.") && !resent.contains(r#""text": """#) && !resent.contains("Thanks."));

    let followed = exchange(&mut session, &reply("end_turn", &[]));
    assert!(followed.contains("stopped with end_turn") && followed.contains("Thanks."));
    assert!(check(&followed, &Options::default()).unwrap().ok);
}

#[test]
fn no_text_of_a_session_keeps_a_credential() {
    let mut session = session("one-failure");
    session.tools[0].reads.push("site".into());
    session.add_call(Some(0));
    exchange(&mut session, &reply("tool_use", &["{}"]));
    exchange(&mut session, &reply("end_turn", &[]));
    for text in session.texts_mut() {
        text.push_str(" Zq7Lm2Xv9 plainwords");
    }
    let work = Work { session, pasted: Some("curl -H 'x-api-key: Zq7Lm2Xv9' plainwords".into()) };
    let mut redactor = Redactor::default();
    assert!(redactor.redact(work.clone()).to_text().contains("plainwords"));
    for typed in ["plain", "plainword", "plainwords", "plainword", ""] {
        redactor.learn_key(typed);
    }
    let text = redactor.redact(work).to_text();
    assert!(!text.contains("Zq7") && !text.contains("plain"), "{text}");
}

#[test]
fn undo_takes_back_one_change_and_typing_is_one() {
    let state = |document| State { work: examples::first(), document };
    let mut undo = Undo::default();
    let (name, output) = (Some(FieldId(1)), Some(FieldId(2)));
    for (before, field) in [name, name, output, None, None, output].into_iter().enumerate() {
        undo.record(state(before as u32), field);
    }
    undo.stop_typing();
    undo.record(state(6), output);
    let steps = std::iter::successors(Some(state(7)), |now| undo.undo(now.clone()));
    assert_eq!(steps.map(|state| state.document).collect::<Vec<_>>(), [7, 6, 5, 4, 3, 2, 0]);
    assert_eq!(undo.redo(state(0)), Some(state(2)));
}

#[test]
fn saved_work_opens_even_if_it_is_too_large_for_a_link() {
    let mut work = examples::first();
    work.session.system = "a".repeat(5 << 20);
    assert!(work.to_link().unwrap_err().contains("too large"));
    assert!(Work::from_text(&work.to_text()) == Ok(work));
}

#[test]
fn an_added_tool_has_a_name_of_its_own() {
    let mut session = Session::default();
    (0..2).for_each(|_| session.add_tool());
    session.tools.remove(0);
    session.add_tool();
    assert_ne!(session.tools[0].name, session.tools[1].name);
}

#[test]
fn a_link_from_run_holds_no_hidden_text() {
    let mut work = Work { pasted: Some("private".into()), ..examples::first() };
    work.session.api_error = "private".into();
    work.session.live_turns.push(Turn { prompt: "private".into(), ..Turn::default() });
    assert_eq!(work.into_shown(), examples::first());
}

#[test]
fn a_link_holds_the_whole_work() {
    let mut work = Work { pasted: Some("two\nlines 😀".into()), ..examples::first() };
    work.session.turns[0].calls[0].input = "\"half typed".into();
    assert_eq!(Work::from_link(&work.to_link().unwrap()), Ok(work));
}

#[test]
fn a_version_1_link_still_opens() {
    let Work { session, pasted } =
        Work::from_link(include_str!("../../../../tests/fixtures/link-v1.txt").trim()).unwrap();
    assert_eq!(
        (session.strategy, session.turns.len(), &session.turns[0].mistakes[..]),
        (Strategy::Sequential, 2, &[Mistake::Split][..])
    );
    assert_eq!((&*session.turns[0].calls[1].output, pasted.as_deref()), ("24 °C, overcast", Some("[]")));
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

#[test]
fn an_address_gets_the_path_once() {
    for path in ["", "/", "/v1", "/v1/", "/v1/messages", "/v1/messages/"] {
        assert_eq!(messages_url(&format!("https://a.example/b{path}")), "https://a.example/b/v1/messages");
    }
    assert_eq!(messages_url("https://a.example/v1?beta=true#top"), "https://a.example/v1/messages?beta=true");
}

#[test]
fn a_batch_may_have_comments_and_trailing_commas() {
    let clean = supplied::read(r#"{"user": "a,] // \" b", "calls": [{"name": "t"}]}"#).unwrap();
    let typed = "// Mine, é\n{\"user\": \"a,] // \\\" b\", /* é */ \"calls\": [{\"name\": \"t\",}, // x\n],}";
    assert_eq!((supplied::read(typed), clean.pasted.is_none()), (Ok(clean), true));
    for history in
        [r#"{"tools": [], "messages": [],}"#, "{'role': 'user', 'content': 'calls: 2'}", "{\"a", "["]
    {
        assert_eq!(supplied::read(history).unwrap().pasted.as_deref(), Some(history));
    }
}

#[test]
fn a_typo_in_a_batch_is_named_in_plain_words() {
    for (batch, words) in [
        (r#"{"calls": [{"durationMs": "300"}]}"#, "`durationMs` must have a whole number"),
        (r#"{"calls": [{"durationMs": 1.5}]}"#, "`durationMs` must have a whole number"),
        (r#"{"concurrency": -1, "calls": []}"#, "`concurrency` must have a whole number"),
        (r#"{"calls": [{"ending": "fail"}]}"#, "`ending` cannot be `fail`; use one of `succeeds`"),
        (r#"{"calls": [{"ending": 1}]}"#, "`ending` must have a text"),
        (r#"{"calls": [{"output": {"a": 1}}]}"#, "`output` must have a text"),
        (r#"{"tools": [{"writes": "path"}], "calls": []}"#, "`writes` must have a list"),
        (r#"{"tools": [{"readOnly": "yes"}], "calls": []}"#, "`readOnly` must have true or false"),
        (r#"{"calls": ["copy"]}"#, "must be an object"),
        (r#"{"user": "Hi", "call": []}"#, "no field `call`"),
        (r#"{"user": "a", "user": "b", "calls": []}"#, "`user` is given twice"),
        ("{\"user\": \"Hi\"\n\"calls\": []}", "on line 2, a comma"),
        ("{calls: []}", "name needs double quotes"),
        ("{'calls': []}", "name needs double quotes"),
        (r#"{"calls": [{"name": copy}]}"#, "a text needs double quotes"),
        (r#"{"calls": [{"name": "copy"}"#, "ends before"),
    ] {
        let said = supplied::read(batch).unwrap_err();
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn bad_links_are_refused_in_words() {
    let bomb = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec(&vec![b' '; 40 << 20], 1));
    for (link, words) in [
        (format!("v1.{bomb}"), "more than 32 MiB"),
        ("v1.AAA".into(), "damaged"),
        ("v9.AAAA".into(), "version"),
        ("top".into(), "not a toolbatch link"),
    ] {
        assert!(Work::from_link(&link).unwrap_err().contains(words), "{words}");
    }
}
