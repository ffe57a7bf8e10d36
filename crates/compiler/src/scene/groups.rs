//! The shapes that a thing, a group or an instance stands for, as bounds, obstacles or ground.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Expr, ThingId, ThingRole};
use foldhash::HashMap;

use crate::catalog::scene::{PARENT, SHAPE};
use crate::catalog::{Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::expand::NamespaceId;
use crate::eval::numbering::IdClass;
use crate::eval::types::Type;
use crate::eval::value::{Form, Value};

/// The hierarchy of things, which is built only if a group's contents are asked for.
#[derive(Default)]
pub struct Groups {
    /// The children of each thing, among the first `adopted` things.
    children: HashMap<ThingId, Vec<ThingId>>,
    indexed: usize,
}

impl Evaluator<'_> {
    /// The list of what the bounds of a thing go round: itself, or for a group the shapes that it
    /// holds.
    pub(super) fn with_contents(
        &mut self,
        value: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let own = self.placed(value, span)?;
        let shapes = self.contents(value, span)?;
        self.list(
            if shapes.is_empty() { vec![own] } else { shapes },
            |_| span,
            span,
        )
    }

    /// The placed shapes that a group or an instance holds.
    fn contents(&mut self, value: &Value, span: Span) -> Result<Vec<Value>, ErrorReported> {
        self.placed(value, span)?;
        let mut shapes = Vec::new();
        if let Some(&ir::Value::Thing(group)) = value.as_known()
            && (self.is_group(group) || value.ty == Type::Element(Kinds::only(Kind::Walker)))
        {
            let mut pending = vec![group];
            while let Some(id) = pending.pop() {
                self.spend(1, span)?;
                let placed = self.placed_thing(id)?;
                // A rig or a walker that has just been built has brought its parts.
                self.index_children(span)?;
                if self.is_solid(id) {
                    shapes.push(placed);
                }
                pending.extend(self.scene.groups.children.get(&id).into_iter().flatten());
            }
        } else if let Form::Instance(namespace) = value.form {
            shapes = self.shapes_inside(namespace, span)?;
        } else if let Type::Element(kinds) = value.ty
            && let Some(kind) = kinds.iter().find(|&kind| !Kinds::THINGS.has(kind))
        {
            let diagnostic = Diagnostic::error(
                Code::Name,
                format!("{} has no `bounds`", kind.with_article()),
            );
            return Err(self.report(
                diagnostic
                    .label(span, "")
                    .help("its look is only a picture; use its `position`"),
            ));
        }
        Ok(shapes)
    }

    /// Whether a thing is built, and is a group.
    fn is_group(&self, id: ThingId) -> bool {
        self.scene
            .thing(id)
            .is_some_and(|thing| matches!(thing.role, ThingRole::Group))
    }

    /// Whether a thing is built, and has a shape.
    pub(super) fn is_solid(&self, id: ThingId) -> bool {
        self.scene
            .thing(id)
            .is_some_and(|thing| thing.role.shape().is_some())
    }

    /// The things with a shape that an instance of a template declares, or those within it.
    fn shapes_inside(
        &mut self,
        namespace: NamespaceId,
        span: Span,
    ) -> Result<Vec<Value>, ErrorReported> {
        self.index_children(span)?;
        let instance = self.enclosing_instances(namespace).pop();
        let things = self.numbering.all(IdClass::Thing).to_vec();
        self.spend(things.len(), span)?;
        let mut shapes = Vec::new();
        for entity in things {
            let is_inside = self
                .enclosing_instances(self.entity(entity).frame.namespace)
                .iter()
                .any(|&id| Some(id) == instance);
            if is_inside && matches!(self.kind_of(entity), Some(Kind::Rig | Kind::Walker)) {
                let owner = self.entity_value(entity, span)?;
                shapes.extend(self.contents(&owner, span)?);
            } else if is_inside && self.written(entity, SHAPE).is_some() {
                shapes.push(self.placed_thing(ThingId(self.entity(entity).number))?);
            }
        }
        Ok(shapes)
    }

    /// Finds out which things have which parent.
    fn index_children(&mut self, span: Span) -> Result<(), ErrorReported> {
        if !self.is_expanded {
            let message = "the bounds of a group cannot settle which elements there are";
            return Err(self.report(
                Diagnostic::error(Code::Circle, message)
                    .label(span, "")
                    .help("use those of a shape"),
            ));
        }
        while let Some(&entity) = self
            .numbering
            .all(IdClass::Thing)
            .get(self.scene.groups.indexed)
        {
            let id = ThingId(self.scene.groups.indexed as u32);
            let owner = self.scene.rigs.home(id).map(|(_, parent)| parent);
            let written = self.given(entity, PARENT).transpose()?;
            let parent = match written.as_ref().and_then(Value::as_known) {
                Some(&ir::Value::Thing(parent)) => Some(parent),
                _ => self.scene.thing(id).map_or(owner, |thing| thing.parent),
            };
            if let Some(parent) = parent {
                self.scene
                    .groups
                    .children
                    .entry(parent)
                    .or_default()
                    .push(id);
            }
            self.scene.groups.indexed += 1;
        }
        Ok(())
    }

    /// The list that [`Evaluator::solids`] gives, where a bare shape will do too.
    pub fn surfaces(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if value.ty != Type::Shape {
            return self.solids(value, subject, span);
        }
        let shape = ir::Value::placed(
            &Placement::IDENTITY,
            self.require_known(value, subject, span)?.shape(),
        );
        Ok(Value::known(Type::Any, ir::Value::List([shape].into())))
    }

    /// The list of the placed shapes in a thing, a group or a list of those.
    pub fn solids(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let mut solids = Vec::new();
        let mut pending = vec![value.clone()];
        while let Some(value) = pending.pop() {
            self.spend(1, span)?;
            match (value.members(), value.as_known()) {
                (Some(members), _) if !matches!(value.ty, Type::Range(_)) => {
                    pending.extend((0..members.len()).rev().map(|place| members.get(place)));
                }
                (_, known) if value.ty.is_placed() => {
                    let contents = match known {
                        Some(ir::Value::Element(_)) => None,
                        // In a mixed list, it has the type of all.
                        Some(&ir::Value::Thing(id)) => {
                            let thing = self.entity_value(self.thing_entity(id), span)?;
                            self.with_contents(&thing, span)?.members()
                        }
                        _ => self.with_contents(&value, span)?.members(),
                    };
                    let before = solids.len();
                    solids.extend(
                        contents
                            .iter()
                            .flat_map(|all| all.iter())
                            .filter(|placed| self.has_shape(placed)),
                    );
                    if solids.len() == before {
                        let name = known.and_then(|known| self.name_of(known));
                        let name = name.map_or("this".to_owned(), |name| format!("`{name}`"));
                        let message = format!("{name} has no shape, but {subject} needs one");
                        let help = "use an object or a body with a `shape`, or a group of them";
                        return Err(self.report(
                            Diagnostic::error(Code::Value, message)
                                .label(span, "")
                                .help(help),
                        ));
                    }
                }
                _ => {
                    return Err(self.mismatch(
                        subject,
                        "a placed thing, or a list of them",
                        &value.ty,
                        span,
                    ));
                }
            }
        }
        self.list(solids, |_| span, span)
    }

    /// Whether a placed value has a shape, or may have one during the run.
    fn has_shape(&self, placed: &Value) -> bool {
        match (
            placed.as_known(),
            placed.as_staged().map(|staged| &*staged.node),
        ) {
            (Some(known), _) => known.as_placed().is_some_and(|(_, shape)| shape.is_some()),
            (_, Some(&Expr::Placed(id))) => self.is_solid(id),
            _ => true,
        }
    }
}
