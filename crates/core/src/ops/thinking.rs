//! Tells which fixes would invalidate thinking.

use crate::{Rule, Severity, history::History, json::NodeId, rules::Finding};

pub(super) struct ThinkingCost {
    /// Where the last thinking that is bound to its prefix ends.
    bound_until: Option<NodeId>,
}

impl ThinkingCost {
    pub fn new(history: &History) -> Self {
        Self { bound_until: history.bound_until() }
    }

    pub fn is_at_stake(&self, rule: &Rule) -> bool {
        self.bound_until.is_some() && rule.changes_prefix
    }

    /// Whether a mere warning is better left than fixed at the price of thinking.
    pub fn spares(&self, rule: &Rule, finding: &Finding) -> bool {
        finding.fix.is_some() && finding.severity != Severity::Error && self.costs_thinking(rule, finding)
    }

    pub fn costs_thinking(&self, rule: &Rule, finding: &Finding) -> bool {
        self.is_at_stake(rule) && Some(finding.at.id) < self.bound_until
    }
}
