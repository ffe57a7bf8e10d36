//! Elements as values, and what can be read from them: fields, live state, events and results.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{
    self as ir, ElementId, EventKind, LoadTypeId, ReportId, State, ThingId, VarId, VarRef,
};
use diorama_syntax::tree::{Expr, Name};

use super::Evaluator;
use super::builtin::index_of_positions;
use super::diagnostics::{ErrorReported, listed};
use super::entity::{EntityId, Role};
use super::frame::Frame;
use super::infer::Storage;
use super::numbering::IdClass;
use super::results::Results;
use super::types::Type;
use super::value::{EventValue, Form, Reads, Value};
use crate::catalog::{self, Absent, Kind, Kinds, Live, Timing, scene, station};
use crate::scene::reading;

impl<'a> Evaluator<'a> {
    /// The entity of an element.
    pub fn element_entity(&self, id: ElementId) -> EntityId {
        self.numbering.all(IdClass::Element)[id.index()]
    }

    /// The entity of a load type.
    pub fn load_entity(&self, id: LoadTypeId) -> EntityId {
        self.numbering.all(IdClass::LoadType)[id.index()]
    }

    /// The kind of an entity. It is `None` for an instance, a `var` or a `report`, and where the
    /// kind is misspelt.
    pub fn kind_of(&self, id: EntityId) -> Option<Kind> {
        if let Role::Kind(kind) = self.entity(id).role {
            Some(kind)
        } else {
            None
        }
    }

    /// The full name of an element, a thing or a load type.
    pub fn name_of(&self, value: &ir::Value) -> Option<&str> {
        match *value {
            ir::Value::Element(id) => Some(&self.entity(self.element_entity(id)).name),
            ir::Value::Thing(id) => Some(&self.entity(self.thing_entity(id)).name),
            ir::Value::LoadType(id) => Some(&self.entity(self.load_entity(id)).name),
            _ => None,
        }
    }

    /// The value that the name of an entity stands for.
    pub fn entity_value(&mut self, id: EntityId, span: Span) -> Result<Value, ErrorReported> {
        let role = self.entity(id).role;
        let number = self.entity(id).number;
        let element =
            |kinds| Value::known(Type::Element(kinds), ir::Value::Element(ElementId(number)));
        Ok(match role {
            Role::Kind(Kind::Load) => {
                Value::known(Type::LoadType, ir::Value::LoadType(LoadTypeId(number)))
            }
            Role::Kind(Kind::Constraint) => Value::new(Type::Group, Form::Constraint(id)),
            Role::Kind(kind) if IdClass::of(role).is_none() => {
                let message = format!(
                    "`{}` is {}, which is not a value",
                    self.entity(id).name,
                    kind.with_article()
                );
                return Err(self.report(Diagnostic::error(Code::Type, message).label(span, "")));
            }
            Role::Kind(kind) if Kinds::THINGS.has(kind) => Value::known(
                Type::Element(Kinds::only(kind)),
                ir::Value::Thing(ThingId(number)),
            ),
            Role::Kind(kind) => element(Kinds::only(kind)),
            Role::Unknown => element(Kinds::default()),
            Role::Instance(namespace) => Value::new(Type::Instance, Form::Instance(namespace)),
            Role::Var => {
                let first = self.content(id)?;
                let ty =
                    self.stored_type(|this| Storage::Var(this.entity(id).name.clone()), &first.ty);
                let var = Value::leaf(ty, ir::Expr::Var(VarRef::One(VarId(number))), Reads::STATE);
                Value {
                    unit: first.unit,
                    ..var
                }
            }
            Role::Report => match self.content(id)? {
                known if known.as_known().is_some() => known,
                value => {
                    let build = |[formula]: [_; 1]| ir::Expr::Report {
                        report: ReportId(number),
                        formula,
                    };
                    let report = self.staged_node_of(
                        value.ty.clone(),
                        [&value],
                        Reads::RESULTS,
                        span,
                        build,
                    )?;
                    Value {
                        unit: value.unit,
                        ..report
                    }
                }
            },
        })
    }

    /// The first value of a `var`, or the value of a `report`.
    pub fn content(&mut self, id: EntityId) -> Result<Value, ErrorReported> {
        self.force(self.entity(id).thunks)
    }

    /// Evaluates and checks the first value of a `var`, or the value of a `report`.
    pub(super) fn eval_content(
        &mut self,
        id: EntityId,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let value = self.eval(expr, frame)?.plain().clone();
        if self.entity(id).role == Role::Var {
            // It may start as a blank.
            if value.as_known().is_none() {
                self.require_known(&value, "the first value of a `var`", expr.span)?;
            }
        } else {
            self.require_after_run(&value, "a `report`", expr.span)?;
            if value
                .ty
                .contains(&|part| matches!(part, Type::Rule | Type::Reach))
            {
                let diagnostic = Diagnostic::error(Code::Type, "a `report` cannot show a rule")
                    .label(expr.span, "");
                return Err(self
                    .report(diagnostic.help("report the `position` of the thing that it moves")));
            }
            if value.ty.contains(&|part| matches!(part, Type::Stock(_))) {
                let message = "a `report` cannot show a count for each key";
                let diagnostic = Diagnostic::error(Code::Type, message).label(expr.span, "");
                return Err(self.report(diagnostic.help("pick a key, as in `stock[\"A\"]`")));
            }
            if let ty @ (Type::Shape | Type::Curve) = value.ty.innermost().0 {
                let diagnostic = Diagnostic::error(
                    Code::Type,
                    format!("a `report` cannot show {}", ty.describe()),
                );
                let measure = if *ty == Type::Shape {
                    "volume"
                } else {
                    "length"
                };
                let help = format!("report a measure of it, such as its `{measure}`");
                return Err(self.report(diagnostic.label(expr.span, "").help(help)));
            }
        }
        Ok(value)
    }

    /// The value of `self`.
    pub(super) fn self_value(&mut self, span: Span) -> Result<Value, ErrorReported> {
        match self.context.owner {
            _ if self.crowd_at_hand().is_some() => {
                Ok(reading::own_thing(Kinds::only(Kind::Member)))
            }
            Some(owner) if self.kind_of(owner) == Some(Kind::Force) => self.pushed_thing(owner),
            Some(owner) if self.kind_of(owner) == Some(Kind::World) => {
                Ok(reading::own_thing(Kinds::PUSHED))
            }
            Some(owner) if IdClass::of(self.entity(owner).role).is_some() => {
                self.entity_value(owner, span)
            }
            None if self.context.is_shared => {
                self.context.reads_self = Some(span);
                Err(ErrorReported)
            }
            _ => {
                let diagnostic = Diagnostic::error(
                    Code::Name,
                    "`self` has a meaning only in the field of an element",
                )
                .label(span, "")
                .help("name the element");
                Err(self.report(diagnostic))
            }
        }
    }

    /// The value of `previous`, which has the type of the station's setup key, or is a sender.
    pub(super) fn previous(&mut self, span: Span) -> Result<Value, ErrorReported> {
        let ty = match self.context.owner.map(|owner| (owner, self.kind_of(owner))) {
            Some((owner, Some(kind))) if Kinds::STATIONS.has(kind) => self
                .given(owner, station::SETUP_KEY)
                .transpose()?
                .map_or(Type::LoadType, |key| key.ty),
            Some((_, Some(Kind::Vehicle))) => Type::Element(Kinds::PASSED),
            Some(_) => {
                let message = "`previous` has a meaning only in a station's `setup`, `pick` and `fits`, and in a fleet's `pick`";
                return Err(self.report(Diagnostic::error(Code::Name, message).label(span, "")));
            }
            None => Type::Any,
        };
        Ok(Value::leaf(ty, ir::Expr::Previous, Reads::PREVIOUS))
    }

    /// `element.name`, for an element, a thing or a load type that is known before the run.
    pub(super) fn read_element(
        &mut self,
        id: EntityId,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let kind = self.kind_of(id).ok_or(ErrorReported)?;
        if let Some(field) = kind.field(&name.text) {
            return self.read_field(id, field, name.span);
        }
        let element = self.entity_value(id, span)?;
        if kind != Kind::Load
            && let Some(value) = self.read_placed(&element, &name.text, span)
        {
            return value;
        }
        if let Some(event) = catalog::Event::of(kind).find(|event| event.name() == name.text) {
            return Ok(Value::event(EventValue {
                event: event_of(self.entity(id).number, event),
                name: format!("{}.{}", self.entity(id).name, name.text),
                has_load: event.has_load(),
            }));
        }
        self.read_runtime_element(&element, Kinds::only(kind), name, span, frame)
    }

    /// `element.name`, for live state or a result, also of an element that only the run can tell.
    pub(super) fn read_runtime_element(
        &mut self,
        element: &Value,
        kinds: Kinds,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        if let Some(value) = self.read_placed(element, &name.text, span) {
            return value;
        }
        if reading::is_own_thing(element)
            && let Some(value) = reading::read_own_thing(kinds, &name.text)
        {
            return Ok(value);
        }
        let is_fixed = |kind: Kind| {
            kind.field(&name.text).is_some_and(|field| {
                field.timing == Timing::Fixed || [station::SERVERS, station::BATCH].contains(&field)
            })
        };
        if self.is_expanded
            && kinds.iter().next().is_some()
            && kinds
                .iter()
                .all(|kind| is_fixed(kind) && !Kinds::THINGS.has(kind))
        {
            return self.by_element(element, kinds, span, |this, id| {
                let field = this.kind_of(id)?.field(&name.text)?;
                let has_value =
                    field.absent != Absent::Nothing || this.written(id, field).is_some();
                has_value.then(|| this.read_field(id, field, name.span))
            });
        }
        let live = |kind| Live::of(kind).find(|live| live.name() == name.text);
        let has = |kind: Kind| {
            live(kind).is_some() || Results::names_of(kind).any(|result| result == name.text)
        };
        if let Some(kind) = kinds.iter().find(|&kind| !has(kind)) {
            return Err(self.report_member(kind, name));
        }
        let kind = kinds.iter().next().ok_or(ErrorReported)?;
        if let Some(live) = live(kind) {
            let (state, mut ty) = state(live);
            if let (Type::Stock(_), Some(rack)) =
                (&ty, element.as_known().and_then(ir::Value::element))
            {
                ty = Type::Stock(self.type_of_key(self.element_entity(rack))?.into());
            }
            let mut reads = Reads::STATE;
            if state == State::Progress {
                reads = reads | Reads::PROGRESS | reading::stepping();
                self.scene.reads_progress = true;
            }
            return self.staged_node_of(ty, [element], reads, span, |[element]| ir::Expr::Live {
                element,
                state,
            });
        }
        let results = self.results_of(element, kind, span)?;
        self.result(&results, name, span, frame)
    }

    /// `fleet.each[number].charge`.
    pub(super) fn charge_of_vehicle(
        &mut self,
        fleet: ElementId,
        number: usize,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let id = self.element_entity(fleet);
        if self.written(id, catalog::vehicle::RANGE).is_none() {
            let message = format!("`{}` has no battery", self.entity(id).name);
            let diagnostic = Diagnostic::error(Code::Missing, message).label(span, "");
            return Err(self.report(diagnostic.help("give it a `range`")));
        }
        let element = self.entity_value(id, span)?;
        let reads = Reads::STATE | Reads::PROGRESS | reading::stepping();
        let all = self.staged_node_of(Type::Any, [&element], reads, span, |[element]| {
            let state = State::Charge;
            ir::Expr::Live { element, state }
        })?;
        let index = ir::Function::List(ir::ListFunction::Index);
        let charge = self.apply(
            index,
            &[&all, &Value::number(number as f64)],
            Type::NUMBER,
            span,
        )?;
        let unit = diorama_base::units::Unit::parse("%").map(Rc::new);
        Ok(Value { unit, ..charge })
    }

    /// The formula that picks something of an element that only the run can tell, from a table of
    /// what `read` gives for all those that it could be.
    pub(super) fn by_element(
        &mut self,
        element: &Value,
        kinds: Kinds,
        span: Span,
        read: impl Fn(&mut Self, EntityId) -> Option<Result<Value, ErrorReported>>,
    ) -> Result<Value, ErrorReported> {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        let all = self.numbering.all(IdClass::Element).to_vec();
        self.spend(all.len(), span)?;
        for id in all {
            let is_possible = self.kind_of(id).is_some_and(|kind| kinds.has(kind));
            if is_possible && let Some(value) = read(self, id) {
                keys.push(vec![ir::Value::Element(ElementId(self.entity(id).number))]);
                values.push(value?);
            }
        }
        let index = index_of_positions(vec!["element".to_owned()], keys.into_iter());
        let list = self.list(values, |_| span, span)?;
        let position = self.staged_lookup(index, &[element], None, Type::NUMBER, span)?;
        Ok(Value::pick(list, position))
    }

    /// Reports that a kind has no member of this name, or none that can be read here.
    pub(super) fn report_member(&mut self, kind: Kind, name: &Name) -> ErrorReported {
        let written = name.text.as_str();
        let before_run = kind
            .fields()
            .map(|field| field.name)
            .chain(catalog::Event::of(kind).map(catalog::Event::name));
        let before_run: Vec<_> = before_run.collect();
        if before_run.contains(&written) {
            let message = format!(
                "`{written}` can be read only from an element that is known before the run"
            );
            return self.report(Diagnostic::error(Code::Formula, message).label(name.span, ""));
        }
        let placed = scene::of_placed(kind).map(|(name, _)| name);
        let live = Live::of(kind)
            .map(Live::name)
            .filter(|live| Results::names_of(kind).all(|result| result != *live));
        let others: Vec<_> = Results::names_of(kind).chain(live).chain(placed).collect();
        let help = match &others[..] {
            [] => format!("it has {}", listed(&before_run, "and")),
            _ => format!(
                "beside its fields and events, it has {}",
                listed(&others, "and")
            ),
        };
        let message = format!("{} has no `{written}`", kind.with_article());
        let diagnostic = Diagnostic::error(Code::Name, message)
            .label(name.span, "")
            .help(help);
        if let Some(meant) = catalog::synonyms::member(written)
            && (others.contains(&meant) || before_run.contains(&meant))
        {
            return self.report(diagnostic.offer(name.span, meant));
        }
        self.report_misspelt(diagnostic, written, others.into_iter().chain(before_run))
    }
}

/// The IR's name for a piece of live state, and its type.
fn state(live: Live) -> (State, Type) {
    match live {
        Live::Content => (State::Content, Type::NUMBER),
        Live::IsDown => (State::IsDown, Type::Bool),
        Live::IsOpen => (State::IsOpen, Type::Bool),
        Live::IsOn => (State::IsOn, Type::Bool),
        Live::IsCovered => (State::IsCovered, Type::Bool),
        Live::IsBlocked => (State::IsBlocked, Type::Bool),
        Live::Progress => (State::Progress, Type::NUMBER),
        Live::Free => (State::Free, Type::NUMBER),
        Live::Reserved => (State::Reserved, Type::NUMBER),
        Live::Stock => (State::Stock, Type::Stock(Type::Any.into())),
        Live::Coming => (State::Coming, Type::Stock(Type::Any.into())),
        Live::Count => (State::Count, Type::NUMBER),
        Live::TotalMass => (
            State::TotalMass,
            Type::of(diorama_base::units::Dimension::MASS),
        ),
    }
}

/// The IR's event of the element or thing with this number.
fn event_of(number: u32, event: catalog::Event) -> ir::Event {
    use catalog::Event;
    let kind = match event {
        Event::Step => return ir::Event::Step(ThingId(number)),
        Event::Enter => EventKind::Enter,
        Event::Leave => EventKind::Leave,
        Event::Drop => EventKind::Drop,
        Event::Start => EventKind::Start,
        Event::Finish => EventKind::Finish,
        Event::Preempt => EventKind::Preempt,
        Event::Stop => EventKind::Stop,
        Event::Cover => EventKind::Cover,
        Event::Uncover => EventKind::Uncover,
        Event::Block => EventKind::Block,
        Event::Clear => EventKind::Clear,
        Event::Fail => EventKind::Fail,
        Event::Repaired => EventKind::Repaired,
    };
    ir::Event::Of(ElementId(number), kind)
}
