//! Staging: folds what is known before the run to constants, and builds formulas from the rest.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::Shape;
use diorama_ir::{self as ir, Expr, Fault, Function, ListFunction, LocalId, VarRef};
use foldhash::HashMap;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::limits::{MAX_FORMULA_DEPTH, MAX_FORMULA_SIZE};
use super::types::Type;
use super::value::{Form, Reads, Staged, Value};

/// The most numbers in a [`ConstantPool`].
const MAX_POOLED: usize = 1024;

/// The nodes of the first constant numbers, by their bits, for all fields to share. The many
/// elements of a large model mostly have a few values.
#[derive(Default)]
pub struct ConstantPool(HashMap<u64, Arc<Expr>>);

impl ConstantPool {
    pub fn node(&mut self, number: f64) -> Arc<Expr> {
        if let Some(node) = self.0.get(&number.to_bits()) {
            return node.clone();
        }
        let node = Arc::new(Expr::Constant(ir::Value::Number(number)));
        if self.0.len() < MAX_POOLED {
            self.0.insert(number.to_bits(), node.clone());
        }
        node
    }
}

impl Evaluator<'_> {
    /// Any value as a formula.
    pub fn stage(&mut self, value: &Value, span: Span) -> Result<Rc<Staged>, ErrorReported> {
        let staged = match &value.form {
            Form::Formula(staged) => return Ok(staged.clone()),
            Form::Known(known) => {
                Value::leaf(Type::Any, Expr::Constant(known.clone()), Reads::NOTHING)
            }
            Form::Family(_) => value.plain().clone(),
            Form::List(members) => {
                self.staged_node(Type::Any, members.iter(), Reads::NOTHING, span, Expr::List)?
            }
            Form::Record(values) => {
                let Type::Record(fields) = &value.ty else {
                    return Err(ErrorReported);
                };
                let names = fields.iter().map(|(name, _)| name.clone()).collect();
                self.staged_node(Type::Any, values.iter(), Reads::NOTHING, span, |values| {
                    Expr::Record { names, values }
                })?
            }
            Form::Pick(pick) => match self.vars_in(&pick.list, span)? {
                Some(among) => self.staged_node_of(
                    Type::Any,
                    [&pick.index],
                    Reads::STATE,
                    span,
                    |[position]| Expr::Var(VarRef::Chosen { among, position }),
                )?,
                None => self.apply(
                    Function::List(ListFunction::Index),
                    &[&pick.list, &pick.index],
                    Type::Any,
                    span,
                )?,
            },
            Form::Instance(_)
            | Form::Module(_)
            | Form::Settings
            | Form::Prims(_)
            | Form::Constraint(_)
            | Form::Results(_)
            | Form::Event(_) => {
                return Err(self.report_unfinished(value, span));
            }
        };
        self.stage(&staged, span)
    }

    /// The ids of the members of a list, if all are `var`s. A pick from such a list can be assigned
    /// to.
    fn vars_in(
        &mut self,
        list: &Value,
        span: Span,
    ) -> Result<Option<Arc<[ir::VarId]>>, ErrorReported> {
        let Form::List(members) = &list.plain().form else {
            return Ok(None);
        };
        if let Some((_, vars)) = self.var_lists.get(&Rc::as_ptr(members).addr()) {
            return Ok(Some(vars.clone()));
        }
        let var = |member: &Value| match *member.as_staged()?.node {
            Expr::Var(VarRef::One(var)) => Some(var),
            _ => None,
        };
        let Some(vars) = members.iter().map(var).collect::<Option<Arc<[_]>>>() else {
            return Ok(None);
        };
        self.spend(members.len(), span)?;
        self.var_lists
            .insert(Rc::as_ptr(members).addr(), (members.clone(), vars.clone()));
        Ok(Some(vars))
    }

    /// A formula with these parts, which reads what they read and `reads`.
    pub(super) fn staged_node<'v>(
        &mut self,
        ty: Type,
        parts: impl IntoIterator<Item = &'v Value>,
        mut reads: Reads,
        span: Span,
        build: impl FnOnce(Vec<Arc<Expr>>) -> Expr,
    ) -> Result<Value, ErrorReported> {
        let mut nodes = Vec::new();
        let mut size = 1;
        let mut depth = 1;
        for part in parts {
            let staged = self.stage(part, span)?;
            reads = reads | staged.reads;
            size += staged.size;
            depth = depth.max(staged.depth + 1);
            if size > MAX_FORMULA_SIZE || depth > MAX_FORMULA_DEPTH {
                return Err(self.report_large_formula(depth, span));
            }
            nodes.push(staged.node.clone());
        }
        self.spend(nodes.len(), span)?;
        let staged = Staged {
            node: Arc::new(build(nodes)),
            reads,
            size,
            depth,
            clock: None,
        };
        Ok(Value::new(ty, Form::Formula(Rc::new(staged))))
    }

    /// [`Self::staged_node`] for a fixed number of parts.
    pub(super) fn staged_node_of<const N: usize>(
        &mut self,
        ty: Type,
        parts: [&Value; N],
        reads: Reads,
        span: Span,
        build: impl FnOnce([Arc<Expr>; N]) -> Expr,
    ) -> Result<Value, ErrorReported> {
        self.staged_node(ty, parts, reads, span, |nodes| {
            build(std::array::from_fn(|index| nodes[index].clone()))
        })
    }

    fn report_large_formula(&mut self, depth: u32, span: Span) -> ErrorReported {
        let diagnostic = if depth > MAX_FORMULA_DEPTH {
            Diagnostic::error(
                Code::Limit,
                format!("this formula nests deeper than the limit of {MAX_FORMULA_DEPTH}"),
            )
            .help("add up a long row with `sum`, or choose from a table with `lookup`")
        } else {
            Diagnostic::error(
                Code::Limit,
                "this formula has more than the limit of 1 million operations",
            )
            .help("each use of a `let` or a function counts in full")
        };
        self.context.overflowed = self.context.calls > 0;
        self.report(diagnostic.label(span, ""))
    }

    /// Calls a function now if all its arguments are known, and otherwise during the run.
    pub fn apply(
        &mut self,
        function: Function,
        arguments: &[&Value],
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let known: Option<Vec<_>> = arguments
            .iter()
            .map(|value| value.as_known().cloned())
            .collect();
        let Some(known) = known else {
            let build = |arguments| Expr::Call {
                function,
                arguments,
                span,
            };
            return self.staged_node(ty, arguments.iter().copied(), Reads::NOTHING, span, build);
        };
        let result = self.or_report(function.apply(&known), span)?;
        let takes_constant_time = matches!(
            function,
            Function::List(ListFunction::Index | ListFunction::Len)
        );
        if !takes_constant_time {
            let cost = known
                .iter()
                .chain([&result])
                .map(traversal_cost)
                .max()
                .unwrap_or(0);
            self.spend(cost, span)?;
        }
        Ok(Value::known(ty, result))
    }

    /// Reports the fault of a computation, if it has one, as an error at `span`.
    pub fn or_report<T>(
        &mut self,
        outcome: Result<T, Fault>,
        span: Span,
    ) -> Result<T, ErrorReported> {
        outcome.map_err(|fault| self.report(Diagnostic::error(Code::Value, fault).label(span, "")))
    }

    /// The formula `if condition { then } else { otherwise }`.
    pub fn branch(
        &mut self,
        parts: [&Value; 3],
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.staged_node_of(
            ty,
            parts,
            Reads::NOTHING,
            span,
            |[condition, then, otherwise]| Expr::If {
                condition,
                then,
                otherwise,
            },
        )
    }

    /// A new name inside a formula, for values that read `reads`.
    pub(super) fn new_local(&mut self, ty: Type, reads: Reads) -> (LocalId, Value) {
        let local = LocalId(self.locals);
        self.locals += 1;
        // Reading it draws nothing more, and `Let` answers for the draw that gave its value.
        (
            local,
            Value::leaf(ty, Expr::Local(local), reads.without(Reads::CHANCE)),
        )
    }

    /// The formula `body`, with `local` standing for one evaluation of `value`.
    pub(super) fn bind(
        &mut self,
        local: LocalId,
        value: &Value,
        body: Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if body.as_known().is_some() {
            return Ok(body);
        }
        let build = |[value, body]: [Arc<Expr>; 2]| Expr::Let { local, value, body };
        Ok(Value {
            unit: body.unit.clone(),
            ..self.staged_node_of(body.ty.clone(), [value, &body], Reads::NOTHING, span, build)?
        })
    }
}

/// About how many steps it takes to go through a text once.
pub(super) fn text_cost(text: &str) -> usize {
    text.len() / 64
}

/// About how many steps it takes to go through a value once.
pub(super) fn traversal_cost(value: &ir::Value) -> usize {
    match value {
        ir::Value::List(members) => {
            members.len()
                * members
                    .first()
                    .map_or(1, |first| traversal_cost(first).max(1))
        }
        ir::Value::Text(text) => text_cost(text),
        _ => value.shape().map_or(0, |shape| {
            if let Shape::Mesh(mesh) = &**shape {
                mesh.triangles().len() / 8
            } else {
                0
            }
        }),
    }
}
