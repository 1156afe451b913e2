use toolbatch::batch::Strategy;

use super::{batch, session, timeline};
use crate::model::{
    examples,
    session::Session,
    stored::Work,
    supplied,
    undo::{FieldId, State, Undo},
};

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
fn calls_follow_a_tool_whose_name_passes_through_anothers() {
    let mut session = session("two-cities");
    ["", "get_", "get_time", "get_timezone"].into_iter().for_each(|name| session.rename_tool(0, name.into()));
    let names: Vec<_> = session.turns[0].calls.iter().map(|call| &*call.name).collect();
    assert_eq!(names, ["get_timezone", "get_timezone", "get_time", "get_time"]);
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
fn a_moved_call_leaves_its_time_of_arrival_behind() {
    let mut session = batch(r#"{"calls": [{"name": "a", "arrivesMs": 10}, {"name": "b", "arrivesMs": 20}]}"#);
    for (one, other) in [(0, 0), (1, 2), (0, 1)] {
        session.swap_calls(None, one, other);
    }
    let calls: Vec<_> = session.turns[0].calls.iter().map(|call| (&*call.name, call.arrives_ms)).collect();
    assert_eq!(calls, [("b", Some(10)), ("a", Some(20))]);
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
