//! What a model takes from USD files: the prims of a `stage`, and the `edits` of `world`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Evaluator;
use super::expand::EntityId;
use super::limits::MAX_ELEMENTS;
use super::mistakes::{Failed, listed};
use super::modules::beside;
use super::numbering::Class;
use super::types::Type;
use super::value::Value;
use crate::catalog::scene::{DELAY, EDITS, FILE};
use crate::catalog::{Field, Kind, Kinds};
use crate::diagnostic::Diagnostic;
use crate::formats::usd::{self, Edits};
use crate::geometry::{Mesh, Placement};
use crate::ir::{self, Placing, PrimContent, ThingId, ThingRole};
use crate::source::Span;

#[derive(Default)]
pub struct Stages {
    /// The `world` that counts.
    pub world: Option<EntityId>,
    edits: Option<Result<Option<Rc<Edits>>, Failed>>,
    files: HashMap<PathBuf, Result<Rc<ir::Stage>, Failed>>,
    /// The things of each `stage`, by the paths of their prims.
    prims: HashMap<ThingId, Rc<HashMap<String, ThingId>>>,
    /// The names of the things that `edits` has changed.
    pub edited: Vec<String>,
}

impl Evaluator<'_> {
    /// The file of a `stage`, which is read once however many place it.
    pub(super) fn stage_file(&mut self, entity: EntityId) -> Result<Rc<ir::Stage>, Failed> {
        let (file, span) = self.file_in(entity, FILE).ok_or(Failed)??;
        if let Some(known) = self.stages.files.get(&file) {
            return known.clone();
        }
        let stage = usd::read(self.files, &file).map(|reading| Rc::new(self.warned(reading, span)));
        let stage = stage.map_err(|mistake| self.report(mistake.label(span, "")));
        self.stages.files.insert(file, stage.clone());
        stage
    }

    /// All that a stage shows at its start, as one surface.
    pub(super) fn stage_mesh(&mut self, file: &Path, span: Span) -> Result<Mesh, Diagnostic> {
        let reading = usd::read(self.files, file).map_err(|mistake| mistake.label(span, ""))?;
        self.warned(reading, span).mesh().map_err(|flaw| {
            let mistake = Diagnostic::error("mesh", format!("cannot read `{}`: {flaw}", file.display()));
            mistake.label(span, "").help("place it with `stage NAME { file: … }`")
        })
    }

    fn warned(&mut self, reading: usd::Reading, span: Span) -> ir::Stage {
        reading.warnings.into_iter().for_each(|warning| self.mistakes.add_remark(warning.label(span, "")));
        reading.stage
    }

    fn file_in(&mut self, entity: EntityId, field: &Field) -> Option<Result<(PathBuf, Span), Failed>> {
        let span = self.written(entity, field)?.value.span;
        let value = self.given(entity, field)?;
        Some(value.and_then(|value| Ok((beside(self.sources, span.file, value.as_text().ok_or(Failed)?), span))))
    }

    /// Makes a thing of each prim, inside the thing of the `stage` itself.
    pub(super) fn add_prims(&mut self, entity: EntityId, stage: &ir::Stage) -> Result<(), Failed> {
        let (root, span) = (ThingId(self.entity(entity).number), self.entity(entity).span);
        let delay = self.given(entity, DELAY).transpose()?.and_then(|delay| delay.as_number()).unwrap_or(0.0);
        self.spent.elements += stage.prims.len() as u64;
        if self.spent.elements > MAX_ELEMENTS as u64 {
            return Err(self.too_many_elements(span));
        }
        let mut things: Vec<ThingId> = Vec::with_capacity(stage.prims.len());
        for prim in &stage.prims {
            let content = if prim.is_shown.is_ever() { &prim.content } else { &PrimContent::Nothing };
            things.push(self.add_thing(ir::Thing {
                name: format!("{}{}", self.entity(entity).name, prim.path),
                span,
                parent: Some(prim.parent.map_or(root, |parent| things[parent])),
                placing: Placing::recorded(prim.track.clone(), prim.is_shown.clone(), delay),
                role: ThingRole::new(content, prim.color),
            })?);
        }
        let paths = stage.prims.iter().map(|prim| prim.path.clone());
        self.stages.prims.insert(root, Rc::new(paths.zip(things).collect()));
        Ok(())
    }

    /// `stage.prims[path]`.
    pub(super) fn prim(&mut self, stage: ThingId, path: &Value, span: Span) -> Result<Value, Failed> {
        self.require("the path of a prim", &Type::Text, &path.ty, span)?;
        self.require_known(path, "the path of a prim", span)?;
        let path = path.as_text().ok_or_else(|| self.report_missing("the path of a prim", span))?;
        self.build(stage)?;
        let prims = self.stages.prims.get(&stage).ok_or(Failed)?.clone();
        if let Some(&thing) = prims.get(path) {
            let kind = self.kind_of(self.thing_entity(thing)).unwrap_or(Kind::Object);
            return Ok(Value::known(Type::Element(Kinds::only(kind)), ir::Value::Thing(thing)));
        }
        let mut paths: Vec<_> = prims.iter().map(|(path, thing)| (*thing, path.as_str())).collect();
        paths.sort_unstable();
        let message = format!("`{}` has no prim `{path}`", self.entity(self.thing_entity(stage)).name);
        let help = match paths.is_empty() {
            true => "its file defines none".to_owned(),
            false => format!("it has {}", listed(paths.iter().map(|(_, path)| path), "and")),
        };
        let quoted: Vec<_> = paths.iter().map(|(_, path)| format!("\"{path}\"")).collect();
        let mistake = Diagnostic::error("name", message).label(span, "").help(help);
        Err(self.report_misspelt(mistake, &format!("\"{path}\""), quoted.iter().map(String::as_str)))
    }

    /// The stage that `world` names, if it names one.
    pub(super) fn edits(&mut self) -> Result<Option<Rc<Edits>>, Failed> {
        if let Some(known) = &self.stages.edits {
            return known.clone();
        }
        self.demand_settings();
        let file = self.stages.world.and_then(|world| self.file_in(world, EDITS)).transpose()?;
        let edits = file.map(|(file, span)| match usd::read_exported(self.files, &file) {
            Ok((reading, exported)) => Ok(Rc::new(Edits::new(self.warned(reading, span), exported))),
            Err(mistake) => Err(self.report(mistake.label(span, ""))),
        });
        self.stages.edits.insert(edits.transpose()).clone()
    }

    /// Adds the prims that another program has added, once all of the model's own things are built.
    pub fn finish_edits(&mut self) -> Result<(), Failed> {
        let Some(edits) = self.edits()? else { return Ok(()) };
        let span = self.stages.world.and_then(|world| self.written(world, EDITS)).ok_or(Failed)?.value.span;
        let names = self.numbering.all(Class::Thing).iter().map(|&entity| self.entity(entity).name.clone());
        let mut things: HashMap<String, ThingId> = names.zip((0..).map(ThingId)).collect();
        for (name, mut above) in edits.additions() {
            let parent = above.find_map(|above| things.get(above).copied());
            let placing = Placing::Still(Placement::IDENTITY);
            let thing =
                self.add_thing(ir::Thing { name: name.into(), span, parent, placing, role: ThingRole::Group })?;
            things.insert(name.into(), thing);
        }
        let elements = self.numbering.all(Class::Element).iter().map(|&entity| self.entity(entity).name.as_str());
        let removed = elements.filter(|name| edits.is_removed(name));
        let touched = edits.touched().chain(edits.touched_swarms());
        let left: Vec<&str> = touched.filter(|name| !things.contains_key(*name)).chain(removed).collect();
        if !left.is_empty() {
            let message = format!("the edits of {} are not taken", listed(left, "and"));
            let help =
                "`edits` changes objects, lamps, cameras and stages; a flow element can follow one, as in `at: marker`";
            self.mistakes.add_remark(Diagnostic::warning("file", message).label(span, "").help(help));
        }
        Ok(())
    }

    /// What `edits` has made of a thing, if it has changed its shape, light or lens.
    pub(super) fn edited_role(&mut self, thing: ThingId) -> Result<Option<ThingRole>, Failed> {
        Ok(self.edits()?.and_then(|edits| edits.role(&self.entity(self.thing_entity(thing)).name)))
    }
}
