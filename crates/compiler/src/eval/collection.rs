//! Lists, records and comprehensions.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, ListFunction};
use diorama_syntax::tree::{Clause, Expr, Fields, Name};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::{Frame, Slot};
use super::thing::POINT;
use super::types::Type;
use super::value::{Form, Members, Pick, Reads, Value};

/// The most parts of a type, and how deep they may nest.
const MAX_EXTENT: (usize, usize) = (20_000, 64);

/// Past this length, a comprehension that gives formulas stays a loop in the formula and is not written out.
const MAX_UNROLLED: usize = 2_000;

/// What the turns of a comprehension give.
enum Piece {
    One(Value),
    /// A list whose length only the run can tell.
    Many(Value),
}

impl Value {
    pub(super) fn pick(list: Value, place: Value) -> Value {
        let ty = if let Type::List(member) = &list.ty {
            (**member).clone()
        } else {
            Type::Any
        };
        Value {
            unit: list.unit.clone(),
            ..Value::new(ty, Form::Pick(Rc::new(Pick { list, place })))
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn list_literal(
        &mut self,
        exprs: &'a [Expr],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let members = self.each(exprs, |this, expr| this.eval(expr, frame))?;
        self.list(members, |place| exprs[place].span, span)
    }

    pub(super) fn list(
        &mut self,
        mut members: Vec<Value>,
        span_of: impl Fn(usize) -> Span,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        // Among points, a placed thing gives its position.
        if members.iter().any(|member| member.ty == POINT)
            && members.iter().any(|member| member.ty.is_placed())
        {
            let namespace = self.context.namespace;
            for (place, member) in members.iter_mut().enumerate() {
                *member = self.point_in(namespace, member, span_of(place))?;
            }
        }
        let mut ty = Type::Any;
        let mut witness = 0;
        for (place, member) in members.iter().enumerate() {
            if member.ty == ty {
                continue;
            }
            // Routes take elements, families and lists of them side by side.
            let is_stops = |ty: &Type| {
                !ty.contains(&|part| {
                    !matches!(part, Type::List(_) | Type::Element(_) | Type::Instance)
                })
            };
            ty = match ty.join(&member.ty) {
                None if is_stops(&ty) && is_stops(&member.ty) => Type::Instance,
                _ => self.alike(
                    "the members of a list",
                    (&ty, span_of(witness)),
                    (&member.ty, span_of(place)),
                )?,
            };
            witness = place;
        }
        let ty = self.bounded(Type::list(ty), span)?;
        if ty.extent().1 > 2 {
            let mut left = ir::MAX_LIST as isize;
            for member in members.iter() {
                count_down(member, &mut left);
            }
            self.check_length(ir::MAX_LIST as f64 - left as f64, span)?;
            self.spend((ir::MAX_LIST - left as usize) / 100, span)?;
        }
        let unit = members.iter().find_map(|member| member.unit.clone());
        // A family inside stays one, and what a mixed list holds keeps its own type.
        let known = |member: &Value| {
            if let Form::Known(known) = &member.form {
                Some(known.clone())
            } else {
                None
            }
        };
        let form = match members.iter().map(known).collect::<Option<_>>() {
            Some(known) if ty != Type::list(Type::Instance) => Form::Known(ir::Value::List(known)),
            _ => Form::List(members.into()),
        };
        Ok(Value { ty, form, unit })
    }

    fn bounded(&mut self, ty: Type, span: Span) -> Result<Type, ErrorReported> {
        let (parts, depth) = ty.extent();
        if parts > MAX_EXTENT.0 || depth > MAX_EXTENT.1 {
            let message = "this passes the limit for lists and records inside each other: 64 deep, and 20,000 fields in all";
            return Err(self.report(Diagnostic::error(Code::Limit, message).label(span, "")));
        }
        Ok(ty)
    }

    pub(super) fn record_literal(
        &mut self,
        fields: &'a Fields,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let values = self.each(&fields.entries, |this, field| {
            this.eval(&field.value, frame)
        })?;
        if fields.broken || self.resolution.flawed.contains(&span) {
            return Err(ErrorReported);
        }
        self.record(
            fields
                .entries
                .iter()
                .map(|field| field.name.text.as_str().into())
                .collect(),
            values,
            span,
        )
    }

    pub(super) fn record(
        &mut self,
        names: Arc<[Arc<str>]>,
        values: Vec<Value>,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let ty = Type::Record(
            names
                .iter()
                .cloned()
                .zip(values.iter().map(|value| value.ty.clone()))
                .collect(),
        );
        let known = |value: &Value| {
            if let Form::Known(known) = &value.form {
                Some(known.clone())
            } else {
                None
            }
        };
        let form = match values.iter().map(known).collect() {
            Some(values) => Form::Known(ir::Value::Record(Arc::new(ir::Record { names, values }))),
            None => Form::Record(values.into()),
        };
        Ok(Value::new(self.bounded(ty, span)?, form))
    }

    /// The type of what a `for` goes through.
    fn member_type(&mut self, sequence: &Value, span: Span) -> Result<Type, ErrorReported> {
        if sequence.is_blank() {
            self.refuse_blank(sequence, "`for`", span)?;
        }
        match &sequence.ty {
            Type::List(member) => Ok((**member).clone()),
            Type::Range(None | Some(Dimension::NONE)) => {
                if let Some(ir::Value::Range(range)) = sequence.as_known() {
                    let count = if range.end == f64::INFINITY {
                        range.end
                    } else {
                        self.fold(range.count(), span)?
                    };
                    self.check_length(count, span)?;
                }
                Ok(Type::NUMBER)
            }
            ty => {
                let diagnostic = super::mismatch::mismatch(
                    "`for`",
                    "a list or a range of whole numbers",
                    ty,
                    span,
                );
                Err(self.report_about(
                    ty,
                    match ty {
                        Type::Range(_) => diagnostic
                            .help("`linspace(from, to, count)` gives evenly spaced quantities"),
                        Type::Quantity(_) => {
                            diagnostic.help("to count, write a range such as `0..5`")
                        }
                        _ => diagnostic,
                    },
                ))
            }
        }
    }

    /// What a `for` around items goes through.
    pub(super) fn sequence(
        &mut self,
        sequence: &Value,
        span: Span,
    ) -> Result<Members, ErrorReported> {
        self.member_type(sequence, span)?;
        sequence.members().ok_or_else(|| {
            self.require_known(sequence, "a `for` around items", span)
                .err()
                .unwrap_or(ErrorReported)
        })
    }

    /// A list as it is, and a range as the list of its members.
    pub(super) fn as_list(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(Value, Type), ErrorReported> {
        if value.is_blank() {
            self.refuse_blank(value, subject, span)?;
        }
        match &value.ty {
            Type::List(member) => Ok((value.plain().clone(), (**member).clone())),
            Type::Range(None | Some(Dimension::NONE)) => {
                let list = self.apply(
                    Function::List(ListFunction::Members),
                    &[value],
                    Type::list(Type::NUMBER),
                    span,
                )?;
                Ok((list, Type::NUMBER))
            }
            other => Err(self.mismatch(subject, "a list", other, span)),
        }
    }

    pub(super) fn comprehension(
        &mut self,
        value: &'a Expr,
        clauses: &'a [Clause],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let mut pieces = Vec::new();
        self.gather(value, clauses, frame, &mut pieces)?;
        if pieces.iter().all(|piece| matches!(piece, Piece::One(_))) {
            let members = pieces
                .into_iter()
                .map(|(Piece::One(member) | Piece::Many(member))| member)
                .collect();
            return self.list(members, |_| value.span, span);
        }
        let lists = self.each(pieces, |this, piece| match piece {
            Piece::One(member) => this.list(vec![member], |_| value.span, span),
            Piece::Many(list) => Ok(list),
        })?;
        if let [only] = &lists[..] {
            return Ok(only.clone());
        }
        let lists = self.list(lists, |_| value.span, span)?;
        let ty = self.member_type(&lists, span)?;
        self.apply(Function::List(ListFunction::Flatten), &[&lists], ty, span)
    }

    fn gather(
        &mut self,
        value: &'a Expr,
        clauses: &'a [Clause],
        frame: &Rc<Frame>,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), ErrorReported> {
        match clauses.split_first() {
            None => {
                pieces.push(Piece::One(self.eval(value, frame)?));
                self.check_length(pieces.len() as f64, value.span)?;
            }
            Some((Clause::If(condition), rest)) => {
                let holds = self.condition(condition, frame)?;
                match holds.as_bool() {
                    Some(true) => self.gather(value, rest, frame, pieces)?,
                    Some(false) => {}
                    None => {
                        self.assume(&holds, true);
                        let list = self.comprehension(value, rest, value.span, frame);
                        self.context.guards.pop();
                        let list = list?;
                        let none = Value::known(Type::Any, ir::Value::List([].into()));
                        pieces.push(Piece::Many(self.branch(
                            [&holds, &list, &none],
                            list.ty.clone(),
                            value.span,
                        )?));
                    }
                }
            }
            Some((Clause::For { variable, sequence }, rest)) => {
                let over = self.eval(sequence, frame)?;
                let member_type = self.member_type(&over, sequence.span)?;
                let turn = |this: &mut Self, member: Value, pieces: &mut Vec<Piece>| {
                    let inner = this.enter(variable.span, frame, vec![Slot::Value(member)]);
                    this.gather(value, rest, &inner, pieces)
                };
                match over.members() {
                    Some(members) if !self.is_better_kept(&over, &members, turn)? => {
                        let mut outcome = Ok(());
                        self.repeat(members.len(), sequence.span, |this, place| {
                            outcome = outcome.and_then(|()| turn(this, members.get(place), pieces));
                            outcome
                        })?;
                    }
                    _ => pieces.push(Piece::Many(self.staged_loop(
                        (variable, &over, member_type),
                        value,
                        rest,
                        frame,
                    )?)),
                }
            }
        }
        Ok(())
    }

    /// Whether a loop is long, and its first turn shows that it gives formulas.
    fn is_better_kept(
        &mut self,
        over: &Value,
        members: &Members,
        turn: impl Fn(&mut Self, Value, &mut Vec<Piece>) -> Result<(), ErrorReported>,
    ) -> Result<bool, ErrorReported> {
        let is_data = matches!(&over.ty, Type::List(member) if !member.contains(&|part| matches!(part, Type::Element(_))));
        if members.len() <= MAX_UNROLLED || over.as_known().is_none() || !is_data {
            return Ok(false);
        }
        let mut trial = Vec::new();
        turn(self, members.get(0), &mut trial)?;
        Ok(trial
            .iter()
            .any(|(Piece::One(value) | Piece::Many(value))| value.as_staged().is_some()))
    }

    fn staged_loop(
        &mut self,
        (variable, over, member_type): (&Name, &Value, Type),
        value: &'a Expr,
        clauses: &'a [Clause],
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let span = variable.span.to(value.span);
        let reads = self.stage(over, span)?.reads;
        let (local, member) = self.new_local(member_type, reads);
        let inner = self.enter(variable.span, frame, vec![Slot::Value(member)]);
        // A comparison in here is no side of an `expect`: it makes sense only inside the loop.
        let sides = self.context.sides.take();
        let parts = match clauses {
            [] => self.eval(value, &inner).map(|body| vec![body]),
            [Clause::If(filter)] => self.eval_filtered(value, filter, &inner),
            _ => self
                .comprehension(value, clauses, span, &inner)
                .map(|body| vec![body]),
        };
        self.context.sides = sides;
        let parts = parts?;
        let ty = self.bounded(Type::list(parts[0].ty.clone()), span)?;
        let list = self.node(
            ty,
            std::iter::once(over).chain(&parts),
            Reads::NOTHING,
            span,
            |nodes| ir::Expr::Each {
                local,
                over: nodes[0].clone(),
                body: nodes[1].clone(),
                filter: nodes.get(2).cloned(),
                span,
            },
        )?;
        match clauses {
            [] | [Clause::If(_)] => Ok(list),
            _ => self.apply(
                Function::List(ListFunction::Flatten),
                &[&list],
                parts[0].ty.clone(),
                span,
            ),
        }
    }

    fn eval_filtered(
        &mut self,
        value: &'a Expr,
        filter: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Vec<Value>, ErrorReported> {
        let filter = self.condition(filter, frame)?;
        Ok(vec![self.eval(value, frame)?, filter])
    }
}

/// Takes the number of members in a value, at every depth, from `left`. It gives up once that is negative.
fn count_down(value: &Value, left: &mut isize) {
    fn known(value: &ir::Value, ty: &Type, left: &mut isize) {
        let has_lists = |ty: &Type| ty.contains(&|part| matches!(part, Type::List(_)));
        match (value, ty) {
            (ir::Value::List(members), Type::List(ty)) => {
                *left -= members.len() as isize;
                if has_lists(ty) {
                    for member in members.iter() {
                        if *left >= 0 {
                            known(member, ty, left)
                        }
                    }
                }
            }
            (ir::Value::Record(record), Type::Record(_)) if has_lists(ty) => {
                for (value, ty) in record
                    .iter()
                    .filter_map(|(name, value)| Some((value, ty.field(name)?.1)))
                {
                    known(value, ty, left);
                }
            }
            _ => {}
        }
    }
    match &value.plain().form {
        Form::Known(own) => known(own, &value.ty, left),
        Form::List(members) | Form::Record(members) => {
            *left -= members.len() as isize;
            for member in members.iter() {
                if *left >= 0 {
                    count_down(member, left)
                }
            }
        }
        _ => {}
    }
}
