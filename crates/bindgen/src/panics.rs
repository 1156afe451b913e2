//! In WebAssembly a panic traps, and nobody ever sees its message. Trapping at once lets wasm-opt drop the code that
//! prepares each message. The checks that lead to a panic all stay.

use std::collections::HashSet;

use walrus::{
    FunctionId, LocalFunction, Module,
    ir::{Instr, InstrLocId, InstrSeqId, Visitor, dfs_in_order},
};

/// Reduces to one trap each function that can end in nothing else.
pub fn shorten(module: &mut Module) {
    let mut trapping: Vec<(FunctionId, Exits)> = module
        .funcs
        .iter_local()
        .map(|(id, function)| (id, Exits::of(function)))
        .filter(|(_, exits)| !exits.may_return)
        .collect();
    // An import may throw an error that JavaScript is waiting for.
    let mut throwing: HashSet<FunctionId> = module.imports.iter().filter_map(imported_function).collect();
    while let Some(place) = trapping.iter().position(|(_, exits)| !exits.callees.is_disjoint(&throwing)) {
        throwing.insert(trapping.swap_remove(place).0);
    }
    for (id, _) in trapping {
        let mut body = module.funcs.get_mut(id).kind.unwrap_local_mut().builder_mut().func_body();
        body.instrs_mut().clear();
        body.unreachable();
    }
    walrus::passes::gc::run(module);
}

fn imported_function(import: &walrus::Import) -> Option<FunctionId> {
    match import.kind {
        walrus::ImportKind::Function(id) => Some(id),
        _ => None,
    }
}

/// The ways out of a function.
struct Exits {
    body: InstrSeqId,
    may_return: bool,
    callees: HashSet<FunctionId>,
}

impl Exits {
    fn of(function: &LocalFunction) -> Self {
        let body = function.entry_block();
        let ends_in_trap = matches!(function.block(body).last(), Some((Instr::Unreachable(_), _)));
        let mut exits = Self { body, may_return: !ends_in_trap, callees: HashSet::new() };
        dfs_in_order(&mut exits, function, body);
        exits
    }
}

impl Visitor<'_> for Exits {
    fn visit_instr(&mut self, instruction: &Instr, _: &InstrLocId) {
        match instruction {
            Instr::Call(call) => _ = self.callees.insert(call.func),
            Instr::Br(branch) => self.may_return |= branch.block == self.body,
            Instr::BrIf(branch) => self.may_return |= branch.block == self.body,
            Instr::BrTable(table) => {
                self.may_return |= table.default == self.body || table.blocks.contains(&self.body)
            }
            Instr::Return(_) | Instr::ReturnCall(_) | Instr::ReturnCallIndirect(_) => self.may_return = true,
            _ => {}
        }
    }
}
