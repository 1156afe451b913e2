use toolbatch::{Options, batch::Strategy, check};

use super::{batch, conversation, session};
use crate::model::{
    live::{Outgoing, messages_url, outcome},
    redactor::Redactor,
    session::Session,
    shell::Shell,
    stored::Work,
    texts::texts_of,
    timeline::Timeline,
    turn::Ending,
};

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
    for text in texts_of(&mut session) {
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
fn an_address_gets_the_path_once() {
    for path in ["", "/", "/v1", "/v1/", "/v1/messages", "/v1/messages/"] {
        assert_eq!(messages_url(&format!("https://a.example/b{path}")), "https://a.example/b/v1/messages");
    }
    assert_eq!(messages_url("https://a.example/v1?beta=true#top"), "https://a.example/v1/messages?beta=true");
}
