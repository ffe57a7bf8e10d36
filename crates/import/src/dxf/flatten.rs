//! Writes out the blocks of a drawing, and gives the curves of the chosen layers in metres.

use diorama_base::diagnostic::{did_you_mean, joined};
use diorama_geometry::{Curve, GeometryError};
use glam::{DAffine3, DVec3};
use indexmap::IndexMap;

use super::document::{Content, Document, Entity, LAYER_ZERO};
use super::insert::Insert;
use super::outline::Outline;
use super::{Drawing, DxfProblem, MAX_DEPTH, MAX_ENTITIES, MAX_PARTS, Options, Place, names};
use crate::table::quote;

/// The most layers that a message lists, and the most types of entity that get a warning.
const MAX_LISTED: usize = 20;

/// The metres in the unit that an `$INSUNITS` stands for, unless it is none or astronomical.
fn metres_in_unit(code: i32) -> Option<f64> {
    const INCH: f64 = 0.0254;
    const SURVEY_FOOT: f64 = 1200.0 / 3937.0;
    Some(match code {
        1 => INCH,
        2 => 0.3048,
        3 => 1609.344,
        4 => 1e-3,
        5 => 1e-2,
        6 => 1.0,
        7 => 1e3,
        8 => INCH * 1e-6,
        9 => INCH * 1e-3,
        10 => 0.9144,
        11 => 1e-10,
        12 => 1e-9,
        13 => 1e-6,
        14 => 0.1,
        15 => 10.0,
        16 => 100.0,
        21 => SURVEY_FOOT,
        22 => SURVEY_FOOT / 12.0,
        23 => SURVEY_FOOT * 3.0,
        24 => SURVEY_FOOT * 5280.0,
        _ => return None,
    })
}

impl Document {
    /// The curves that the options choose.
    pub fn drawing(&self, options: &Options) -> Result<Drawing, DxfProblem> {
        let unit = options.unit.or(metres_in_unit(self.unit_code));
        let unit = unit.ok_or_else(|| {
            DxfProblem::new(
                "the drawing does not say which unit it is in",
                "name it, as in `unit: 1 mm`",
            )
        })?;
        let mut walk = Walk {
            document: self,
            is_chosen: self.chosen_layers(options)?,
            heeds_freezing: options.layers.is_none(),
            open_blocks: Vec::new(),
            visits: 0,
            points_left: MAX_PARTS,
            curves: Vec::new(),
            omitted: IndexMap::new(),
        };
        let placement = DAffine3::from_scale(DVec3::splat(unit));
        walk.entities(&self.entities, placement, LAYER_ZERO)?;
        let omissions = walk.omitted.into_iter().take(MAX_LISTED);
        Ok(Drawing {
            curves: walk.curves,
            omissions: omissions
                .map(|(name, omitted)| omitted.warning(name))
                .collect(),
        })
    }

    /// For each layer, whether it is read.
    fn chosen_layers(&self, options: &Options) -> Result<Vec<bool>, DxfProblem> {
        let Some(wanted) = &options.layers else {
            let layers = self.layers.values();
            return Ok(layers
                .map(|layer| !layer.is_off && !layer.is_frozen)
                .collect());
        };
        let mut is_chosen = vec![false; self.layers.len()];
        for name in wanted {
            let number = self.layers.get_index_of(&names::key(name));
            is_chosen[number.ok_or_else(|| self.unknown_layer(name))?] = true;
        }
        Ok(is_chosen)
    }

    fn unknown_layer(&self, name: &str) -> DxfProblem {
        let known = self.layers.values().map(|layer| layer.name.as_str());
        let help = match did_you_mean(name, known.clone()) {
            Some(meant) => format!("did you mean {}?", quote(meant)),
            None => {
                let more = (self.layers.len() > MAX_LISTED).then(|| "more".to_owned());
                let listed = known.take(MAX_LISTED).map(quote).chain(more);
                format!("it has {}", joined(listed, "and"))
            }
        };
        DxfProblem::new(format!("the drawing has no layer {}", quote(name)), help)
    }
}

/// The entities of one type that are left out.
struct Omitted {
    first: Place,
    count: usize,
}

impl Omitted {
    fn warning(self, name: &str) -> DxfProblem {
        let more = match self.count - 1 {
            0 => String::new(),
            more => format!(", with {more} more"),
        };
        DxfProblem::new(
            format!("this {name} is left out{more}"),
            "turn it into lines or polylines in the CAD program, or choose other layers",
        )
        .at(self.first)
    }
}

/// A walk through the entities of a drawing, and those of the blocks that they insert.
struct Walk<'d> {
    document: &'d Document,
    is_chosen: Vec<bool>,
    /// Whether an insert on a frozen layer is passed over.
    heeds_freezing: bool,
    /// The numbers of the blocks that it is inside.
    open_blocks: Vec<usize>,
    visits: usize,
    points_left: usize,
    curves: Vec<Curve>,
    omitted: IndexMap<&'d str, Omitted>,
}

impl<'d> Walk<'d> {
    fn entities(
        &mut self,
        entities: &'d [Entity],
        placement: DAffine3,
        outer_layer: usize,
    ) -> Result<(), DxfProblem> {
        for entity in entities {
            let layer = match entity.layer {
                LAYER_ZERO => outer_layer,
                own => own,
            };
            match &entity.content {
                Content::Insert(insert) => self.insert(insert, entity.place, placement, layer)?,
                _ if !self.is_chosen[layer] => {}
                Content::Outline(outline) => self.outline(outline, entity.place, placement)?,
                Content::Omitted(name) => self.omit(name, entity.place),
            }
        }
        Ok(())
    }

    fn omit(&mut self, name: &'d str, first: Place) {
        let omitted = self.omitted.entry(name);
        omitted.or_insert(Omitted { first, count: 0 }).count += 1;
    }

    fn insert(
        &mut self,
        insert: &Insert,
        place: Place,
        placement: DAffine3,
        layer: usize,
    ) -> Result<(), DxfProblem> {
        let document = self.document;
        if self.heeds_freezing && document.layers[layer].is_frozen {
            return Ok(());
        }
        let refusal = |fault: &str| {
            DxfProblem::damaged(place, format!("the block {} {fault}", quote(&insert.name)))
        };
        let Some((number, _, block)) = document.blocks.get_full(&insert.key) else {
            return Err(refusal("is inserted, but not defined"));
        };
        if self.open_blocks.contains(&number) {
            return Err(refusal("is inserted into itself"));
        }
        if self.open_blocks.len() == MAX_DEPTH {
            let cause = format!("blocks nest deeper than the limit of {MAX_DEPTH}");
            return Err(DxfProblem::new(cause, "explode some of them").at(place));
        }
        if block.is_external && self.is_chosen[layer] {
            self.omit("reference to another drawing (xref)", place);
        }
        let visits = insert.copies().saturating_mul(block.entities.len() + 1);
        self.visits = self.visits.saturating_add(visits);
        if self.visits > MAX_PARTS {
            return Err(DxfProblem::too_many(
                place,
                MAX_PARTS,
                "entities in its inserts",
            ));
        }
        self.open_blocks.push(number);
        for copy in insert.placements(block.base) {
            self.entities(&block.entities, placement * copy, layer)?;
        }
        self.open_blocks.pop();
        Ok(())
    }

    fn outline(
        &mut self,
        outline: &Outline,
        place: Place,
        placement: DAffine3,
    ) -> Result<(), DxfProblem> {
        let curve =
            outline
                .curve(placement, &mut self.points_left)
                .map_err(|fault| match fault {
                    GeometryError::TooManyPoints => {
                        DxfProblem::too_many(place, MAX_PARTS, "points")
                    }
                    fault => DxfProblem::damaged(place, fault.to_string()),
                })?;
        self.curves.extend(curve);
        if self.curves.len() > MAX_ENTITIES {
            return Err(DxfProblem::too_many(place, MAX_ENTITIES, "curves"));
        }
        Ok(())
    }
}
