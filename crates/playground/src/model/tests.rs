use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use toolbatch::{
    Format, Options, RULES,
    batch::{Status, Strategy},
    check,
    request::Choice,
};

use super::{
    conversation::Conversation,
    diff::Proposal,
    examples,
    session::{Mistake, Session, Turn},
    stored::Work,
    timeline::Timeline,
};

fn session(name: &str) -> Session {
    examples::named(name).unwrap().session
}

fn rules(session: &Session) -> Vec<&'static str> {
    check(&Conversation::new(session).request, &Options::default())
        .unwrap()
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.rule)
        .collect()
}

fn timeline(session: &Session, strategy: Strategy) -> Timeline {
    Timeline::new(session, &session.turns[0], strategy)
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
    for rule in RULES.iter().filter(|rule| !matches!(rule.name, "stale-thinking" | "split-turn")) {
        let report =
            check(&*examples::named(rule.name).unwrap().pasted.unwrap(), &Options::default()).unwrap();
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
            Proposal::new(&Conversation::new(&session).request, Format::Request, &Options::default())
                .unwrap();
        assert!(proposal.report.ok && proposal.lines.iter().any(|(sign, _)| matches!(sign, '+' | '-')));
    }
}

#[test]
fn the_script_obeys_tool_choice() {
    let widths = |session: Session| {
        timeline(&session, Strategy::Auto).replies.iter().map(Vec::len).collect::<Vec<_>>()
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
        timeline(&edits, Strategy::Parallel).bars().map(|bar| bar.races_with).collect::<Vec<_>>(),
        [Some(1), Some(0), None, Some(0)]
    );
    let auto = timeline(&edits, Strategy::Auto);
    assert_eq!(
        (auto.total_ms, auto.bars().map(|bar| bar.is_critical).collect::<Vec<_>>()),
        (2100.0, vec![true, true, false, true])
    );
    let statuses: Vec<_> =
        timeline(&session("browser"), Strategy::Auto).bars().map(super::timeline::Bar::status).collect();
    assert_eq!(statuses, [Status::Ok, Status::Error, Status::Skipped, Status::Ok]);
}

#[test]
fn calls_follow_a_tool_whose_name_passes_through_anothers() {
    let mut session = session("two-cities");
    ["", "get_", "get_time", "get_timezone"].into_iter().for_each(|name| session.rename_tool(0, name.into()));
    let names: Vec<_> = session.turns[0].calls.iter().map(|call| &*call.name).collect();
    assert_eq!(names, ["get_timezone", "get_timezone", "get_time", "get_time"]);
}

#[test]
fn a_live_call_gets_the_output_scripted_for_its_input() {
    let call =
        |city| format!(r#"{{"type":"tool_use","id":"a","name":"get_weather","input":{{"city":"{city}"}}}}"#);
    let reply = format!(
        r#"{{"stop_reason":"tool_use","content":[{}]}}"#,
        ["Paris", "Oslo", "Lima"].map(call).join(",")
    );
    let turn = super::live::live_turn(&session("two-cities"), String::new(), &reply).unwrap();
    assert_eq!([&turn.calls[1].output, &turn.calls[2].output], ["4 °C, light snow", "24 °C, overcast"]);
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
