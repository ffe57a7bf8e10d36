//! Reads what a simulated thing has beside its placement, and `self` where that is the thing at
//! hand.

use diorama_base::source::Span;
use diorama_ir::{Expr, Reading, ReadingId, Scene, ThingId};

use crate::catalog::reading::{self, Gives};
use crate::catalog::{Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// What a formula reads if its value changes at every step of a scene.
pub fn stepping() -> Reads {
    Reads::SCENE | Reads::CLOCK
}

/// The value of `self`, where one formula is evaluated for each of many things.
pub fn own_thing(kinds: Kinds) -> Value {
    own(Reading::Placed, Type::Element(kinds))
}

/// The formula for a reading of such a `self`.
pub fn own(reading: Reading, ty: Type) -> Value {
    Value::leaf(ty, Expr::Own(reading), stepping() | Reads::OWN)
}

/// Whether a value is what [`own_thing`] gives.
pub fn is_own_thing(value: &Value) -> bool {
    value
        .as_staged()
        .is_some_and(|staged| matches!(*staged.node, Expr::Own(Reading::Placed)))
}

/// What the readout of this name gives, if the kind has one.
fn gives(kind: Kind, name: &str) -> Option<Gives> {
    reading::of(kind)
        .find(|readout| readout.name == name)
        .map(|readout| readout.gives)
}

/// The reading and the type of a readout, unless it is made of parts.
fn typed(gives: Gives) -> Option<(Reading, Type)> {
    match gives {
        Gives::Truth(reading) => Some((reading, Type::Bool)),
        Gives::Quantity(reading, dimension) => Some((reading, Type::of(dimension))),
        Gives::Vector(reading, dimension) => Some((reading, Type::Vector(Some(dimension)))),
        Gives::Parts => None,
    }
}

/// The readouts of a kind that are values, not parts.
pub fn plain_readouts(kind: Kind) -> impl Iterator<Item = &'static str> {
    reading::of(kind)
        .filter(|readout| typed(readout.gives).is_some())
        .map(|readout| readout.name)
}

/// A reading of `self`, if all the kinds that it may be have it.
pub fn read_own_thing(kinds: Kinds, name: &str) -> Option<Value> {
    let all = kinds
        .iter()
        .map(|kind| typed(gives(kind, name)?))
        .collect::<Option<Vec<_>>>()?;
    all.into_iter().next().map(|(reading, ty)| own(reading, ty))
}

impl Evaluator<'_> {
    /// The formula for a reading of a thing. It does not build the thing, since it reads the last
    /// step. So things may read each other.
    pub fn reading(&mut self, thing: ThingId, reading: Reading, ty: Type) -> Value {
        let (index, _) = self.scene.readings.insert_full((thing, reading));
        Value::leaf(ty, Expr::Reading(ReadingId(index as u32)), stepping())
    }

    /// Adds every plain readout of every thing to a model's readings. Those that it has keep their
    /// ids.
    pub fn read_everything(&mut self, scene: &mut Scene) {
        for thing in (0..scene.things.len() as u32).map(ThingId) {
            let readouts = self
                .kind_of(self.thing_entity(thing))
                .into_iter()
                .flat_map(reading::of);
            self.scene
                .readings
                .extend(readouts.filter_map(|readout| Some((thing, typed(readout.gives)?.0))));
        }
        scene.readings = self.scene.readings.iter().copied().collect();
    }

    /// The readout of this name, or `None` if the thing has none.
    pub(super) fn readout(
        &mut self,
        thing: ThingId,
        name: &str,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        let kind = self.kind_of(self.thing_entity(thing))?;
        Some(match typed(gives(kind, name)?) {
            // No engine keeps a foot: it is evaluated with its walker.
            Some((reading, ty)) if kind == Kind::Foot => self
                .build_thing(thing)
                .map(|()| self.reading(thing, reading, ty)),
            _ if let Some(known) = self.known_from_the_start(thing, kind, name) => Ok(known),
            Some((reading, ty)) => Ok(self.reading(thing, reading, ty)),
            None => self.parts(thing, kind, name, span),
        })
    }

    /// What [`Gives::Parts`] stands for.
    fn parts(
        &mut self,
        thing: ThingId,
        kind: Kind,
        name: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        match (kind, name) {
            (Kind::Cloth, "points") => self.cloth_points(thing, span),
            (Kind::Rig | Kind::Walker, _) => self.read_rig(thing, name, span),
            (Kind::Crowd, "count") => self
                .crowd_size(thing)
                .map(|count| Value::number(count as f64)),
            (Kind::Crowd, "members") => self.all_members(thing, span),
            _ => Err(ErrorReported),
        }
    }
}
