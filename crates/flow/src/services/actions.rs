//! The statements of a rule, bound to their code.

use std::sync::Arc;

use diorama_formula::code::{Code, Datum, Word};
use diorama_formula::random::Stream;
use diorama_formula::{Signal, chosen_var};
use diorama_ir::{
    AttributeId, Expr, Formula, Function, ListFunction, LoadId, Statement, Value, VarId, VarRef,
};

use super::watchers::Watchers;
use crate::kernel::Kernel;

/// A statement, ready to run.
pub struct Action<'a> {
    statement: &'a Statement,
    formula: &'a Formula,
    code: Code,
    parts: Parts<'a>,
}

/// What an action has besides its formula.
enum Parts<'a> {
    None,
    Attribute(AttributeId),
    /// An attribute gets what a slot holds plus a constant, as a counter of steps does.
    Sum {
        attribute: AttributeId,
        slot: usize,
        by: f64,
    },
    /// What an `if` does when its condition fails, and when it holds.
    Branches([Vec<Action<'a>>; 2]),
    /// A list changes in one place, which needs no copy of it.
    Member {
        var: VarId,
        index: Code,
        value: Code,
    },
}

/// A statement of the form `var[index] = value`.
pub struct MemberAssignment<'a> {
    var: VarId,
    pub index: &'a Arc<Expr>,
    pub value: &'a Arc<Expr>,
}

pub fn member_assignment(statement: &Statement) -> Option<MemberAssignment<'_>> {
    if let Statement::SetVar(VarRef::One(var), formula) = statement
        && let Expr::Call {
            function: Function::List(ListFunction::Replace),
            arguments,
            ..
        } = &*formula.node
        && let [list, index, value] = &arguments[..]
        && matches!(**list, Expr::Var(VarRef::One(read)) if read == *var)
    {
        let var = *var;
        return Some(MemberAssignment { var, index, value });
    }
    None
}

pub fn bind_statements<'a>(statements: &'a [Statement], kernel: &Kernel) -> Vec<Action<'a>> {
    let bind = |statement: &'a Statement| {
        let (formula, mut parts) = match statement {
            Statement::Let(_, formula) | Statement::SetVar(_, formula) => (formula, Parts::None),
            Statement::SetAttribute(attribute, formula) => (formula, Parts::Attribute(*attribute)),
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let branches = [otherwise, then].map(|branch| bind_statements(branch, kernel));
                (condition, Parts::Branches(branches))
            }
        };
        if let Some(member) = member_assignment(statement) {
            parts = Parts::Member {
                var: member.var,
                index: kernel.programs.of(member.index),
                value: kernel.programs.of(member.value),
            };
        }
        let code = kernel.programs.of(&formula.node);
        if let (Parts::Attribute(attribute), Some((slot, by))) = (&parts, code.sum()) {
            let attribute = *attribute;
            parts = Parts::Sum {
                attribute,
                slot,
                by,
            };
        }
        Action {
            statement,
            formula,
            code,
            parts,
        }
    };
    statements.iter().map(bind).collect()
}

impl Action<'_> {
    /// Runs it if it only adds a constant to a number, and says whether it has.
    #[inline(always)]
    pub fn add_to_attribute(&self, load: Option<LoadId>, kernel: &mut Kernel) -> bool {
        let attributes = &mut kernel.loads.attributes;
        if let (
            Parts::Sum {
                attribute,
                slot,
                by,
            },
            Some(load),
        ) = (&self.parts, load)
            && let sum = attributes.of(load)[*slot].get().plus(*by)
            && sum != Word::UNKNOWN
        {
            attributes.set(load, *attribute, Datum::Word(sum));
            return true;
        }
        false
    }
}

/// Runs the actions of a rule, for the load of its event.
#[inline(always)]
pub fn execute(
    actions: &[Action],
    load: Option<LoadId>,
    stream: &mut Stream,
    watchers: &mut Watchers,
    kernel: &mut Kernel,
) {
    for action in actions {
        if action.add_to_attribute(load, kernel) {
            continue;
        }
        match (&action.parts, load) {
            (Parts::Attribute(attribute) | Parts::Sum { attribute, .. }, Some(load)) => {
                set_attribute(action, *attribute, load, stream, kernel)
            }
            _ => execute_any(action, load, stream, watchers, kernel),
        }
    }
}

#[inline(never)]
fn set_attribute(
    action: &Action,
    attribute: AttributeId,
    load: LoadId,
    stream: &mut Stream,
    kernel: &mut Kernel,
) {
    let word = kernel.run(&action.code, load.into(), stream);
    kernel.store(word, action.formula, load, attribute, stream);
}

#[inline(never)]
fn execute_any(
    action: &Action,
    load: Option<LoadId>,
    stream: &mut Stream,
    watchers: &mut Watchers,
    kernel: &mut Kernel,
) {
    if let Parts::Member { var, index, value } = &action.parts
        && set_member(*var, [index, value], load, stream, watchers, kernel)
    {
        return;
    }
    let datum = kernel.eval(action.formula, &action.code, load.into(), stream);
    if let Parts::Branches(branches) = &action.parts {
        let branch = &branches[usize::from(datum.word() == Word::TRUE)];
        return execute(branch, load, stream, watchers, kernel);
    }
    let value = datum.into_value(kernel.symbols);
    match action.statement {
        Statement::Let(local, _) => kernel.interpreter.get_mut().bind(*local, value),
        Statement::SetVar(VarRef::One(var), _) => watchers.assign(*var, value, kernel),
        Statement::SetVar(VarRef::Chosen { among, position }, _) => {
            let span = action.formula.span;
            let node = position.clone();
            let chosen = kernel
                .interpret(&Formula { node, span }, load.into(), stream)
                .and_then(|position| chosen_var(among, &position, span));
            match chosen {
                Ok(var) => watchers.assign(var, value, kernel),
                Err(fault) => kernel.halt(fault),
            }
        }
        Statement::SetAttribute(..) | Statement::If { .. } => {}
    }
}

/// Changes one member of a list in place, and says whether it could. If not, nothing has changed.
#[inline(never)]
fn set_member(
    var: VarId,
    codes: [&Code; 2],
    load: Option<LoadId>,
    stream: &mut Stream,
    watchers: &mut Watchers,
    kernel: &mut Kernel,
) -> bool {
    let before = stream.clone();
    let [index, value] = codes.map(|code| kernel.run(code, load.into(), stream));
    if value.is_scalar()
        && let Value::List(members) = &mut kernel.vars[var.index()]
        && let Some(index) = index.as_index().filter(|index| *index < members.len())
    {
        let value = kernel.symbols.value(value);
        if members[index] != *value {
            Arc::make_mut(members)[index] = value.into_owned();
            watchers.signal(Signal::Var(var), kernel);
        }
        return true;
    }
    *stream = before;
    false
}
