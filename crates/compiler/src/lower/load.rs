//! Lowers load types.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_geometry::Shape;
use diorama_ir::{self as ir, AttributeId, Expr, Formula, Property};

use super::element::color_of;
use super::fields::Fields;
use crate::catalog::load::{HEIGHT, LENGTH, MASS, WIDTH};
use crate::catalog::scene::SHAPE;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;

pub fn lower(ev: &mut Evaluator, id: EntityId) -> Result<ir::LoadType, ErrorReported> {
    let attributes = attributes(ev, id);
    let fields = &mut Fields::of(ev, id)?;
    let shape = fields
        .given(SHAPE)
        .and_then(|shape| shape.as_known()?.shape().cloned());
    if shape.as_deref() == Some(&Shape::Plane) {
        return Err(fields.refuse(
            SHAPE,
            "a load cannot be the endless floor",
            "give it a shape such as `box(40 cm)`",
        ));
    }
    Ok(ir::LoadType {
        name: fields.name().to_owned(),
        length: fields.length(LENGTH)?,
        width: fields.number(WIDTH)?,
        height: fields.number(HEIGHT)?,
        mass: fields.number(MASS)?,
        color: color_of(fields),
        shape,
        attributes: attributes?,
    })
}

/// The formula for each attribute of a load type. One may read only those before it.
fn attributes(
    ev: &mut Evaluator,
    id: EntityId,
) -> Result<Vec<(AttributeId, Formula)>, ErrorReported> {
    let declared = ev.attributes_of(id)?;
    ev.try_each(declared.iter().enumerate(), |ev, (index, attribute)| {
        let value = ev.first_value(attribute)?;
        ev.spend(
            value.as_staged().map_or(0, |staged| staged.size as usize),
            attribute.span,
        )?;
        let formula = ev.formula(&value, attribute.span)?;
        let is_unset = |read| !declared[..index].iter().any(|earlier| earlier.id == read);
        let Some((read, span)) = first_read(&formula.node, &is_unset) else {
            return Ok((attribute.id, formula));
        };
        let name = ev.attributes.name(attribute.id);
        let read = ev.attributes.name(read);
        let message = format!(
            "`{name}` reads `{read}`, which `{}` does not have by then",
            ev.entity(id).name
        );
        let help = format!("attributes are drawn in written order: put `{read}` before `{name}`");
        Err(ev.report(
            Diagnostic::error(Code::Attribute, message)
                .label(span, "")
                .help(help),
        ))
    })
}

/// An attribute that the formula is sure to read from the load, and that passes a test.
fn first_read(node: &Expr, test: &impl Fn(AttributeId) -> bool) -> Option<(AttributeId, Span)> {
    match node {
        Expr::OfLoad {
            load,
            property: Property::Attribute(id),
            span,
        } if matches!(**load, Expr::Load) => test(*id).then_some((*id, *span)),
        // A formula that several types share may ask for the type first.
        Expr::If { condition, .. }
            if matches!(
                **condition,
                Expr::OfLoad {
                    property: Property::Is(_),
                    ..
                }
            ) =>
        {
            None
        }
        _ => node
            .parts()
            .into_iter()
            .find_map(|part| first_read(part, test)),
    }
}
