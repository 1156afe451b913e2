//! Every dialect, and every rule.

use strum::EnumCount;

use super::{anthropic, converse, openai, spec::Spec};
use crate::{
    Dialect,
    rules::{Rule, RuleId},
};

/// The first to recognise an input has it. Anthropic's takes whatever is left, a mix of shapes included.
pub(crate) const SPECS: [&Spec; 3] = [&converse::SPEC, &openai::SPEC, &anthropic::SPEC];

pub(crate) fn spec_of(dialect: Dialect) -> &'static Spec {
    SPECS.into_iter().find(|spec| spec.dialect == dialect).unwrap_or(&anthropic::SPEC)
}

/// A rule, and the first `count` of `dialects` as those that list it.
#[derive(Clone, Copy)]
struct Listing {
    rule: &'static Rule,
    dialects: [Dialect; SPECS.len()],
    count: usize,
}

const LISTINGS: &[Listing; RuleId::COUNT] = &{
    let unlisted = Listing { rule: &Rule::DEFAULT, dialects: [Dialect::Anthropic; SPECS.len()], count: 0 };
    let mut listings = [unlisted; RuleId::COUNT];
    let mut specs: &[&Spec] = &SPECS;
    while let [other_specs @ .., spec] = specs {
        let mut listed = spec.rules;
        while let [rule, other_rules @ ..] = listed {
            let listing = &mut listings[rule.name as usize];
            listing.rule = rule;
            listing.dialects[listing.count] = spec.dialect;
            listing.count += 1;
            listed = other_rules;
        }
        specs = other_specs;
    }
    listings
};

/// Every rule, in the order of [`RuleId`].
pub static RULES: &[Rule] = &{
    let mut rules = [Rule::DEFAULT; RuleId::COUNT];
    let mut index = 0;
    while index < RuleId::COUNT {
        let Listing { rule, dialects, count } = &LISTINGS[index];
        rules[index] = Rule { dialects: dialects.split_at(*count).0, ..**rule };
        index += 1;
    }
    rules
};

impl Rule {
    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }
}

impl RuleId {
    /// The rule that this names.
    pub fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}
