//! The members of an edited container, with untouched neighbours taken together.

use super::{Document, Json, Key, flag};

/// One member, or several that follow one another in the original list too.
pub(super) struct Stretch<'a> {
    pub first: Json<'a>,
    pub count: usize,
}

pub(super) fn stretches<'a>(container: Json<'a>, original: &Document) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let list = original.at(container.node().origin);
    let (mut next, mut may_extend) = (list.id + 1, false);
    for member in container.children() {
        let origin = member.node().origin;
        while next < origin.min(list.end()) {
            (next, may_extend) = (original.at(next).end(), false);
        }
        // A list gathered from a transcript is not one that the input has.
        let is_untouched = next == origin
            && !list.has_flag(flag::FRESH)
            && next < list.end()
            && !member.has_flag(flag::EDITED | flag::FRESH)
            && member.key() == Key::Item
            && original.at(next).key() == Key::Item;
        match stretches.last_mut().filter(|_| is_untouched && may_extend) {
            Some(last) => last.count += 1,
            None => stretches.push(Stretch { first: member, count: 1 }),
        }
        may_extend = is_untouched;
        next += if is_untouched { member.node().size } else { 0 };
    }
    stretches
}
