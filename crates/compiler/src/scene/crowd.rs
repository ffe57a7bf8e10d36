//! What a formula reads of a crowd and its members. A member becomes a thing only when the model
//! names it.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Placing, Reading, ThingId, ThingRole};
use diorama_syntax::tree::Name;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::reading;
use super::thing::POINT;
use crate::catalog::{Kind, Kinds, Timing, crowd, scene};
use crate::eval::Evaluator;
use crate::eval::attribute::Attribute;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::entity::EntityId;
use crate::eval::infer::Storage;
use crate::eval::limits::MAX_ELEMENTS;
use crate::eval::types::Type;
use crate::eval::value::{Form, Reads, Value};

/// The most members of one crowd.
pub const MAX_MEMBERS: usize = 1_000_000;
const MEMBER: Type = Type::Element(Kinds::only(Kind::Member));

/// The members of crowds that the model has named, and the attributes of each crowd.
#[derive(Default)]
pub struct Crowds {
    /// The things of named members, by their crowd and their index in it.
    pub members: IndexMap<(ThingId, u32), ThingId>,
    /// The crowd and the index of each named member.
    homes: HashMap<ThingId, (ThingId, u32)>,
    /// The `members` of the crowds whose members have all been named.
    lists: HashMap<ThingId, Value>,
    attributes: HashMap<EntityId, Rc<[(String, Attribute)]>>,
}

impl Evaluator<'_> {
    /// The crowd whose field or rule is being evaluated.
    pub fn crowd_at_hand(&self) -> Option<EntityId> {
        self.context
            .owner
            .filter(|&owner| self.kind_of(owner) == Some(Kind::Crowd))
    }

    /// Checks the `at` of a crowd, and gives it as a list of points.
    pub fn starting_points(
        &mut self,
        value: Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let holds_things = matches!(&value.ty, Type::List(member) if member.is_placed());
        let value = match (value.members(), self.crowd_at_hand()) {
            (Some(things), Some(crowd)) if holds_things => {
                let points = self.try_each(things.iter(), |this, thing| {
                    let point = this.point_of(&thing, span)?;
                    this.point_for_at(crowd, &point, span)
                })?;
                self.list(points, |_| span, span)?
            }
            _ => value,
        };
        if !matches!(value.ty, Type::List(_)) {
            let diagnostic = crate::eval::mismatch::mismatch(
                subject,
                "a list of points, one for each member",
                &value.ty,
                span,
            );
            return Err(self.report_about(
                &value.ty,
                diagnostic.help("write `[(0, 0) m]` for one, or use `scatter`"),
            ));
        }
        self.require(subject, &Type::list(POINT), &value.ty, span)?;
        let (code, message, help) = match value.members().map(|points| points.len()) {
            Some(1..=MAX_MEMBERS) => return Ok(value),
            Some(0) => (
                Code::Value,
                "a crowd needs at least one member",
                "give it a point, or put the crowd in an `if`",
            ),
            Some(_) => (
                Code::Limit,
                "a crowd has at most 1 million members",
                "split it into several",
            ),
            None => (
                Code::Formula,
                "how many members a crowd has must be known before the run",
                "list the points, as in `[(uniform(0 m, 9 m), 0) for i in 0..50]`, or use `scatter`",
            ),
        };
        Err(self.report(Diagnostic::error(code, message).label(span, "").help(help)))
    }

    /// How many members a crowd has.
    pub fn crowd_size(&mut self, crowd: ThingId) -> Result<usize, ErrorReported> {
        let points = self
            .given(self.thing_entity(crowd), crowd::AT)
            .ok_or(ErrorReported)??;
        points
            .members()
            .map(|points| points.len())
            .ok_or(ErrorReported)
    }

    /// `crowd.members[index]`, where the index is known. `None` if `owner` is no crowd.
    pub fn one_member(
        &mut self,
        owner: &Value,
        index: &Value,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        let index = index.as_number().filter(|_| index.ty.fits(&Type::NUMBER))?;
        let &ir::Value::Thing(crowd) = owner.as_known()? else {
            return None;
        };
        (self.kind_of(self.thing_entity(crowd)) == Some(Kind::Crowd)).then(|| {
            let count = self.crowd_size(crowd)?;
            let index = self.or_report(ir::place(index, count), span)?;
            self.named_member(crowd, index as u32, span)
        })
    }

    /// `crowd.members`, which makes a thing of every member.
    pub(super) fn all_members(
        &mut self,
        crowd: ThingId,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if let Some(list) = self.crowds.lists.get(&crowd) {
            return Ok(list.clone());
        }
        let count = self.crowd_size(crowd)?;
        self.spend(count, span)?;
        let members = (0..count as u32)
            .map(|index| self.named_member(crowd, index, span))
            .collect::<Result<_, _>>()?;
        let list = self.list(members, |_| span, span)?;
        self.crowds.lists.insert(crowd, list.clone());
        Ok(list)
    }

    /// The thing of one member, which is made when it is first named.
    fn named_member(
        &mut self,
        crowd: ThingId,
        index: u32,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if let Some(&member) = self.crowds.members.get(&(crowd, index)) {
            return Ok(Value::known(MEMBER, ir::Value::Thing(member)));
        }
        if self.crowds.members.len() >= MAX_ELEMENTS {
            return Err(self.too_many_elements(span));
        }
        let entity = self.entity(self.thing_entity(crowd));
        let name = format!("{}.members[{index}]", entity.name);
        let span = entity.span;
        let placing = Placing::Simulated(Placing::Still(Placement::IDENTITY).into());
        let member = self.add_part(
            Kind::Member,
            ir::Thing {
                name,
                span,
                parent: None,
                placing,
                role: ThingRole::Group,
            },
        )?;
        self.crowds.members.insert((crowd, index), member);
        self.crowds.homes.insert(member, (crowd, index));
        Ok(Value::known(MEMBER, ir::Value::Thing(member)))
    }

    /// The attributes that a crowd's `with` declares, each with its name.
    pub fn crowd_attributes(
        &mut self,
        crowd: EntityId,
    ) -> Result<Rc<[(String, Attribute)]>, ErrorReported> {
        if let Some(known) = self.crowds.attributes.get(&crowd) {
            return Ok(known.clone());
        }
        let attributes: Rc<[_]> = self.own_attributes(crowd)?.into();
        let is_taken = |name: &str| scene::of_placed(Kind::Member).any(|(own, _)| own == name);
        if let Some((name, attribute)) = attributes.iter().find(|(name, _)| is_taken(name)) {
            let diagnostic =
                Diagnostic::error(Code::Name, format!("every member has its `{name}` already"));
            return Err(self.report(
                diagnostic
                    .label(attribute.span, "")
                    .help("give the attribute another name"),
            ));
        }
        self.crowds.attributes.insert(crowd, attributes.clone());
        Ok(attributes)
    }

    /// The value of an attribute with which members start.
    pub fn first_member_value(
        &mut self,
        name: &str,
        attribute: &Attribute,
    ) -> Result<Value, ErrorReported> {
        let value = self.first_value(attribute)?;
        if value.ty.contains(&|part| *part == Type::Desire) {
            let diagnostic =
                Diagnostic::error(Code::Type, format!("`{name}` cannot keep a desire"));
            return Err(self.report(
                diagnostic
                    .label(attribute.span, "")
                    .help("keep a state, and choose by that in `desires`"),
            ));
        }
        self.require_timing(
            &value,
            Timing::AtStart,
            &format!("`{name}`"),
            attribute.span,
        )?;
        Ok(value)
    }

    /// The key under which the dimension of a member's attribute is inferred.
    fn member_storage(&self, crowd: EntityId, slot: usize) -> Storage {
        Storage::Attribute(format!("{}.{slot}", self.entity(crowd).name))
    }

    /// Notes that a rule of the crowd at hand puts a value of this type into an attribute.
    pub fn infer_member_attribute(&mut self, slot: u32, from: &Type) {
        if let Some(crowd) = self.crowd_at_hand() {
            self.infer_dimension(self.member_storage(crowd, slot as usize), from);
        }
    }

    /// `owner.name`, for what only a crowd, a member or a member's `self` has. `None` leaves the
    /// name to what all things have.
    pub fn read_crowd(
        &mut self,
        owner: &Value,
        name: &Name,
    ) -> Option<Result<Value, ErrorReported>> {
        let (crowd, thing) = match owner.form {
            Form::Known(ir::Value::Thing(id))
                if let Some(&(crowd, _)) = self.crowds.homes.get(&id) =>
            {
                (self.thing_entity(crowd), Some(id))
            }
            Form::Known(ir::Value::Thing(id))
                if self.kind_of(self.thing_entity(id)) == Some(Kind::Crowd) =>
            {
                return (name.text == "bounds").then(|| {
                    let corners = [Reading::Least, Reading::Most]
                        .map(|corner| self.reading(id, corner, POINT));
                    self.record(
                        ["min".into(), "max".into()].into(),
                        corners.into(),
                        name.span,
                    )
                });
            }
            _ if owner.ty == MEMBER && reading::is_own_thing(owner) => {
                (self.crowd_at_hand()?, None)
            }
            _ => return None,
        };
        match (name.text.as_str(), thing) {
            // Spares the member's whole placement.
            ("position", None) => Some(Ok(reading::own(Reading::Center, POINT))),
            ("index", Some(thing)) => Some(Ok(Value::number(self.crowds.homes[&thing].1.into()))),
            (name, _) if scene::of_placed(Kind::Member).any(|(own, _)| own == name) => None,
            _ => Some(self.read_crowd_member(crowd, thing, name)),
        }
    }

    /// An attribute or a trait of a member, which is `self` if there is no thing.
    fn read_crowd_member(
        &mut self,
        crowd: EntityId,
        thing: Option<ThingId>,
        name: &Name,
    ) -> Result<Value, ErrorReported> {
        let attributes = self.crowd_attributes(crowd)?;
        if let Some(slot) = attributes.iter().position(|(own, _)| *own == name.text) {
            let first = self.first_value(&attributes[slot].1)?;
            let ty = self.stored_type(|this| this.member_storage(crowd, slot), &first.ty);
            let attribute = Reading::Attribute(slot as u32);
            return Ok(match thing {
                Some(thing) => self.reading(thing, attribute, ty),
                None => reading::own(attribute, ty),
            });
        }
        if let Some(field) = crowd::TRAITS.iter().find(|field| field.name == name.text) {
            let value = self
                .given(crowd, field)
                .or_else(|| self.default_of(field).map(Ok))
                .ok_or(ErrorReported)??;
            let personal = if thing.is_some() {
                Reads::CHANCE | Reads::OWN
            } else {
                Reads::CHANCE
            };
            if !self.stage(&value, name.span)?.reads.any_of(personal) {
                return Ok(value);
            }
            let message = format!(
                "`{}` differs from member to member, and cannot be read back",
                field.name
            );
            let help = format!(
                "keep it in an attribute, as in `with: {{ own: … }}, {}: self.own`",
                field.name
            );
            return Err(self.report(
                Diagnostic::error(Code::Formula, message)
                    .label(name.span, "")
                    .help(help),
            ));
        }
        if self.is_flawed(crowd) {
            return Err(ErrorReported);
        }
        let own = scene::of_placed(Kind::Member).map(|(own, _)| own as &str);
        let names: Vec<&str> = attributes
            .iter()
            .map(|(name, _)| &**name)
            .chain(own)
            .collect();
        let crowd = &self.entity(crowd).name;
        let written = &name.text;
        let help = format!(
            "declare it, as in `with: {{ {written}: 0 }}`; they have {}",
            listed(&names, "and")
        );
        let diagnostic = Diagnostic::error(
            Code::Attribute,
            format!("the members of `{crowd}` have no `{written}`"),
        );
        Err(self.report_misspelt(diagnostic.label(name.span, "").help(help), written, names))
    }
}
