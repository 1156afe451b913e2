//! Follows every way through a command: lists, pipelines, conditions and loops.

mod builtins;
mod expand;
mod redirect;
mod simple;

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, SeparatorOperator};

use crate::{Effects, Unknown, claims::Claims, parse, scope::Scope, word::Word};

/// Roughly in bytes. Loops and variables make more work than the command has text.
const MOST_WORK: usize = 1 << 20;
const WORK_OF_A_STEP: usize = 64;
const DEEPEST: usize = 16;

struct Walker {
    claims: Claims,
    /// Changes to the shell itself would outlast the command.
    is_in_session: bool,
    work: usize,
    depth: usize,
}

/// The shell after a command, for each way that the command can end.
struct Outcome {
    passed: Scope,
    failed: Scope,
}

impl Outcome {
    fn same(scope: Scope) -> Self {
        Self { passed: scope.clone(), failed: scope }
    }

    fn either(mut self) -> Scope {
        self.passed.merge(&self.failed);
        self.passed
    }
}

pub fn effects(command: &str, folder: Option<&str>) -> Result<Effects, Unknown> {
    let mut walker = Walker { claims: Claims::default(), is_in_session: folder.is_none(), work: 0, depth: 0 };
    walker.script(command, Scope::new(folder))?;
    Ok(walker.claims.finish())
}

impl Walker {
    fn spend(&mut self, bytes: usize) -> Result<(), Unknown> {
        self.work += WORK_OF_A_STEP + bytes;
        if self.work > MOST_WORK { Err(Unknown::TooLarge) } else { Ok(()) }
    }

    fn change_shell(&self) -> Result<(), Unknown> {
        if self.is_in_session { Err(Unknown::ChangesSession) } else { Ok(()) }
    }

    fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let was_in_session = std::mem::take(&mut self.is_in_session);
        let walked = walk(self);
        self.is_in_session = was_in_session;
        walked
    }

    fn script(&mut self, text: &str, mut scope: Scope) -> Result<(), Unknown> {
        for list in &parse::script(text)?.complete_commands {
            scope = self.list(list, scope)?.either();
        }
        Ok(())
    }

    fn list(&mut self, list: &ast::CompoundList, scope: Scope) -> Result<Outcome, Unknown> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(Unknown::TooLarge);
        }
        let mut outcome = Outcome::same(scope);
        for ast::CompoundListItem(chain, separator) in &list.0 {
            if matches!(separator, SeparatorOperator::Async) {
                return Err(Unknown::Construct("a background job"));
            }
            outcome = self.chain(chain, outcome.either())?;
        }
        self.depth -= 1;
        Ok(outcome)
    }

    fn chain(&mut self, chain: &ast::AndOrList, scope: Scope) -> Result<Outcome, Unknown> {
        let mut outcome = self.pipeline(&chain.first, scope)?;
        for link in &chain.additional {
            let Outcome { passed, failed } = outcome;
            match link {
                AndOr::And(pipeline) => {
                    outcome = self.pipeline(pipeline, passed)?;
                    outcome.failed.merge(&failed);
                }
                AndOr::Or(pipeline) => {
                    outcome = self.pipeline(pipeline, failed)?;
                    outcome.passed.merge(&passed);
                }
            }
        }
        Ok(outcome)
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, scope: Scope) -> Result<Outcome, Unknown> {
        let outcome = match pipeline.seq.as_slice() {
            [command] => self.command(command, scope)?,
            stages => Outcome::same(self.stages(stages, scope)?),
        };
        if pipeline.bang {
            return Ok(Outcome { passed: outcome.failed, failed: outcome.passed });
        }
        Ok(outcome)
    }

    fn stages(&mut self, stages: &[Command], scope: Scope) -> Result<Scope, Unknown> {
        let moves = self.claims.move_count;
        let mut last = scope.clone();
        for stage in stages {
            last = self.in_subshell(|walker| walker.command(stage, scope.clone()))?.either();
        }
        if self.claims.move_count > moves {
            return Err(Unknown::Construct("a pipeline that moves files"));
        }
        // With `lastpipe`, the last stage runs in the shell itself.
        last.merge(&scope);
        Ok(last)
    }

    fn command(&mut self, command: &Command, scope: Scope) -> Result<Outcome, Unknown> {
        self.spend(0)?;
        let (compound, redirects) = match command {
            Command::Simple(simple) => return self.simple(simple, scope),
            Command::Compound(compound, redirects) => (compound, redirects),
            Command::Function(_) => return Err(Unknown::Construct("a function")),
            Command::ExtendedTest(..) => return Err(Unknown::Construct("`[[`")),
        };
        let Some(redirects) = redirects else { return self.compound(compound, scope) };
        for redirect in &redirects.0 {
            self.redirect(redirect, &scope)?;
        }
        let mut outcome = self.compound(compound, scope.clone())?;
        outcome.failed.merge(&scope);
        Ok(outcome)
    }

    fn compound(&mut self, compound: &CompoundCommand, scope: Scope) -> Result<Outcome, Unknown> {
        let after = match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, scope),
            CompoundCommand::Subshell(subshell) => {
                self.in_subshell(|walker| walker.list(&subshell.list, scope.clone()))?;
                scope
            }
            CompoundCommand::IfClause(clause) => self.branches(clause, scope)?,
            CompoundCommand::ForClause(clause) => self.for_loop(clause, scope)?,
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.while_loop(clause, scope)?
            }
            _ => return Err(Unknown::Construct("arithmetic, `case` or `coproc`")),
        };
        Ok(Outcome::same(after))
    }

    fn branches(&mut self, clause: &ast::IfClauseCommand, scope: Scope) -> Result<Scope, Unknown> {
        let Outcome { passed, failed: mut untaken } = self.list(&clause.condition, scope)?;
        let mut after = self.list(&clause.then, passed)?.either();
        for branch in clause.elses.iter().flatten() {
            let Some(condition) = &branch.condition else {
                untaken = self.list(&branch.body, untaken)?.either();
                break;
            };
            let tested = self.list(condition, untaken)?;
            after.merge(&self.list(&branch.body, tested.passed)?.either());
            untaken = tested.failed;
        }
        after.merge(&untaken);
        Ok(after)
    }

    fn while_loop(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        scope: Scope,
    ) -> Result<Scope, Unknown> {
        let ast::WhileOrUntilClauseCommand(condition, body, ..) = clause;
        self.repeat(scope, &|walker, scope| {
            let mut tested = walker.list(condition, scope)?.either();
            let after = walker.list(&body.list, tested.clone())?.either();
            tested.merge(&after);
            Ok(tested)
        })
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, mut scope: Scope) -> Result<Scope, Unknown> {
        let Some(words) = &clause.values else { return Err(Unknown::Construct("`for` without a list")) };
        let values: Result<Vec<Word>, _> = words.iter().map(|word| self.expand(word, &scope)).collect();
        for value in values? {
            let pass = |walker: &mut Self, mut scope: Scope| {
                walker.assign(&clause.variable_name, value.any_one(), &mut scope)?;
                Ok(walker.list(&clause.body.list, scope)?.either())
            };
            scope = if value.is_single() { pass(self, scope)? } else { self.repeat(scope, &pass)? };
        }
        Ok(scope)
    }

    /// Walks a loop's body until one more pass could start from nothing new.
    fn repeat(
        &mut self,
        mut scope: Scope,
        pass: &dyn Fn(&mut Self, Scope) -> Result<Scope, Unknown>,
    ) -> Result<Scope, Unknown> {
        loop {
            let had_moved = self.claims.move_count > 0;
            let mut next = scope.clone();
            next.merge(&pass(self, scope.clone())?);
            if next == scope && had_moved == (self.claims.move_count > 0) {
                return Ok(scope);
            }
            scope = next;
        }
    }
}
