//! What a model takes from USD files: the prims of a `stage`, and how they change with time.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::Mesh;
use diorama_import::usd::{self, Edits, LightUnits};
use diorama_ir::{
    self as ir, Expr, Function, Geometry, Placing, Playback, Prim, PrimContent, Samples, Space,
    ThingId, ThingRole, Track,
};
use foldhash::HashMap;
use indexmap::IndexMap;

use crate::catalog::scene::{DELAY, FILE, FOV, LIGHT_UNITS, OUTPUT, SHAPE};
use crate::catalog::{FieldSpec, Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::entity::EntityId;
use crate::eval::limits::MAX_ELEMENTS;
use crate::eval::modules::beside;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// The USD files that have been read, and the things that were made of them.
#[derive(Default)]
pub struct Stages {
    /// The `world` that counts.
    pub world: Option<EntityId>,
    /// The `edits` of `world`, once they have been asked for.
    pub(super) edits: Option<Result<Option<Rc<Edits>>, ErrorReported>>,
    files: HashMap<(PathBuf, LightUnits), Result<Rc<ir::UsdStage>, ErrorReported>>,
    /// The things of each `stage`, by the paths of their prims.
    prims: HashMap<ThingId, Rc<HashMap<String, ThingId>>>,
    /// The contents of the things that change with time or are drawn in parts, by the seconds of
    /// the run.
    played: IndexMap<ThingId, Arc<Samples<PrimContent>>>,
    /// The names of the things that `edits` has changed.
    pub edited: Vec<String>,
}

impl Evaluator<'_> {
    /// The file of a `stage`, which is read once however many place it.
    pub(super) fn stage_file(
        &mut self,
        entity: EntityId,
    ) -> Result<Rc<ir::UsdStage>, ErrorReported> {
        let (file, span) = self.file_in(entity, FILE).ok_or(ErrorReported)??;
        let units = self.given(entity, LIGHT_UNITS).transpose()?;
        let units = match units.as_ref().and_then(Value::as_text) {
            Some("watts") => LightUnits::Watts,
            _ => LightUnits::Nits,
        };
        if let Some(known) = self.stages.files.get(&(file.clone(), units)) {
            return known.clone();
        }
        let stage = usd::read_with_light_units(self.files, &file, units)
            .map(|reading| Rc::new(self.with_warnings_reported(reading, span)));
        let stage = stage.map_err(|error| self.report(error.label(span, "")));
        self.stages.files.insert((file, units), stage.clone());
        stage
    }

    /// All that a stage shows at its start, as one surface.
    pub fn stage_mesh(&mut self, file: &Path, span: Span) -> Result<Mesh, Diagnostic> {
        let reading = usd::read(self.files, file).map_err(|error| error.label(span, ""))?;
        self.with_warnings_reported(reading, span)
            .mesh()
            .map_err(|flaw| {
                let error = Diagnostic::error(
                    Code::Mesh,
                    format!("cannot read `{}`: {flaw}", file.display()),
                );
                error
                    .label(span, "")
                    .help("place it with `stage NAME { file: … }`")
            })
    }

    /// The stage that was read, with its warnings reported at `span`.
    pub(super) fn with_warnings_reported(
        &mut self,
        reading: usd::LoadedStage,
        span: Span,
    ) -> ir::UsdStage {
        for warning in reading.warnings {
            self.diagnostics.add_remark(warning.label(span, ""));
        }
        reading.stage
    }

    /// The path in a field, taken from the folder of the file that it is written in, and its span.
    pub(super) fn file_in(
        &mut self,
        entity: EntityId,
        field: &FieldSpec,
    ) -> Option<Result<(PathBuf, Span), ErrorReported>> {
        let span = self.written(entity, field)?.value.span;
        let value = self.given(entity, field)?;
        Some(value.and_then(|value| {
            let path = value.as_text().ok_or(ErrorReported)?;
            Ok((beside(self.sources, span.file, path), span))
        }))
    }

    /// Makes a thing of each prim, inside the thing of the `stage` itself.
    pub(super) fn add_prims(
        &mut self,
        entity: EntityId,
        stage: &ir::UsdStage,
    ) -> Result<(), ErrorReported> {
        let root = ThingId(self.entity(entity).number);
        let span = self.entity(entity).span;
        let delay = self
            .given(entity, DELAY)
            .transpose()?
            .and_then(|delay| delay.as_number())
            .unwrap_or(0.0);
        let parts = stage
            .prims
            .iter()
            .flat_map(|prim| &prim.parts)
            .map(|parts| parts.len());
        self.spent.elements += (stage.prims.len() + parts.sum::<usize>()) as u64;
        if self.spent.elements > MAX_ELEMENTS as u64 {
            return Err(self.too_many_elements(span));
        }
        let owner = self.entity(entity).name.clone();
        let mut things: Vec<ThingId> = Vec::with_capacity(stage.prims.len());
        let mut paths = HashMap::default();
        for prim in &stage.prims {
            let parent = prim.parent.map_or(root, |parent| things[parent]);
            let thing = self.add_prim(prim, &owner, parent, delay, span)?;
            things.push(thing);
            paths.insert(prim.path.clone(), thing);
            for part in prim.parts.iter().flat_map(|parts| parts.iter()) {
                let part = Prim {
                    path: format!("{}{}", prim.path, part.step),
                    track: Track::default().into(),
                    is_shown: part.is_shown.and(&prim.is_shown).into(),
                    content: part.contents.at(0.0),
                    changes: (!part.contents.is_steady()).then(|| part.contents.clone().into()),
                    parts: None,
                    color: part.color.or(prim.display_color),
                    ..prim.clone()
                };
                let id = self.add_prim(&part, &owner, thing, delay, span)?;
                paths.insert(part.path, id);
            }
        }
        self.stages.prims.insert(root, Rc::new(paths));
        Ok(())
    }

    /// Makes a thing of one prim. One that is drawn in parts is a group of them, but formulas still
    /// find its whole shape.
    fn add_prim(
        &mut self,
        prim: &Prim,
        owner: &str,
        parent: ThingId,
        delay: f64,
        span: Span,
    ) -> Result<ThingId, ErrorReported> {
        let name = format!("{owner}{}", prim.path);
        let is_seen = prim.is_shown.is_ever();
        let is_own = is_seen
            && !self
                .edits()?
                .is_some_and(|edits| edits.replaces_content(&name));
        let content = if is_seen && prim.parts.is_none() {
            &prim.content
        } else {
            &PrimContent::Nothing
        };
        let thing = self.add_thing(ir::Thing {
            name,
            span,
            parent: Some(parent),
            placing: Placing::recorded(prim.track.clone(), prim.is_shown.clone(), delay),
            role: ThingRole::new(content, prim.color),
        })?;
        match &prim.changes {
            Some(changes) if is_own => self.play(thing, changes.delayed(delay).into()),
            None if is_own && prim.parts.is_some() => {
                self.play(thing, Samples::steady(prim.content.clone()).into())
            }
            _ => {}
        }
        Ok(thing)
    }

    /// Gives a thing its contents by the seconds of the run.
    pub(super) fn play(&mut self, thing: ThingId, contents: Arc<Samples<PrimContent>>) {
        self.scene.reads_clock |= !contents.is_steady();
        self.stages.played.insert(thing, contents);
    }

    /// The solids whose shapes change with time.
    pub fn deforming(&self) -> Vec<(ThingId, Arc<Samples<PrimContent>>)> {
        let played = self
            .stages
            .played
            .iter()
            .filter(|(id, _)| self.is_solid(**id));
        played
            .map(|(id, contents)| (*id, contents.clone()))
            .collect()
    }

    /// A placed thing with the shape that it has at each moment, where a stage changes or hides
    /// that.
    pub(super) fn with_played_shape(
        &mut self,
        id: ThingId,
        placed: Value,
    ) -> Result<Value, ErrorReported> {
        let thing = self.scene.thing(id).ok_or(ErrorReported)?;
        let span = thing.span;
        let is_shown = thing.placing.showing();
        let contents = match self.stages.played.get(&id) {
            Some(contents) => Samples::clone(contents),
            None if thing.role.shape().is_some() && !is_shown.is_steady() => {
                Samples::steady(thing.role.content())
            }
            None => return Ok(placed),
        };
        let now = if contents.is_steady() && is_shown.is_steady() {
            Value::quantity(0.0, Dimension::TIME)
        } else {
            Value::leaf(Type::TIME, Expr::Now, Reads::CLOCK | Reads::SCENE)
        };
        let playback = playback(Playback { contents, is_shown });
        self.apply(
            Function::Space(Space::Reshaped),
            &[&playback, &now, &placed],
            Type::Any,
            span,
        )
    }

    /// The `output` or `fov` that a stage gives a thing at each moment, or its `shape` when the run
    /// starts.
    pub(super) fn played_member(
        &mut self,
        id: ThingId,
        name: &str,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        if ![SHAPE, OUTPUT, FOV].iter().any(|field| field.name == name) {
            return None;
        }
        // A thing of the model's own may not be built yet.
        let edits = self.edits().ok()?;
        let edited = edits
            .as_ref()
            .and_then(|edits| edits.changes(&self.entity(self.thing_entity(id)).name));
        let contents = edited.or(self.stages.played.get(&id))?;
        let dimension = match contents.at(0.0) {
            PrimContent::Solid(shape) if name == SHAPE.name => {
                return Some(Ok(Value::known(
                    Type::Shape,
                    Geometry::Shape(shape.into()).into(),
                )));
            }
            PrimContent::Light { .. } if name == OUTPUT.name => Dimension::LUMINOUS_FLUX,
            PrimContent::Camera { .. } if name == FOV.name => Dimension::ANGLE,
            _ => return None,
        };
        let playback = playback(Playback {
            contents: Samples::clone(contents),
            is_shown: Samples::steady(true),
        });
        let now = Value::leaf(Type::TIME, Expr::Now, Reads::CLOCK);
        Some(self.apply(
            Function::Space(Space::Played),
            &[&playback, &now],
            Type::of(dimension),
            span,
        ))
    }

    /// `stage.prims[path]`.
    pub fn prim(
        &mut self,
        stage: ThingId,
        path: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.require("the path of a prim", &Type::Text, &path.ty, span)?;
        self.require_known(path, "the path of a prim", span)?;
        let path = path
            .as_text()
            .ok_or_else(|| self.report_missing("the path of a prim", span))?;
        self.build_thing(stage)?;
        let prims = self.stages.prims.get(&stage).ok_or(ErrorReported)?.clone();
        if let Some(&thing) = prims.get(path) {
            let kind = self
                .kind_of(self.thing_entity(thing))
                .unwrap_or(Kind::Object);
            return Ok(Value::known(
                Type::Element(Kinds::only(kind)),
                ir::Value::Thing(thing),
            ));
        }
        let mut paths: Vec<_> = prims
            .iter()
            .map(|(path, thing)| (*thing, path.as_str()))
            .collect();
        paths.sort_unstable();
        let message = format!(
            "`{}` has no prim `{path}`",
            self.entity(self.thing_entity(stage)).name
        );
        let help = if paths.is_empty() {
            "its file defines none".to_owned()
        } else {
            format!(
                "it has {}",
                listed(paths.iter().map(|(_, path)| path), "and")
            )
        };
        let quoted: Vec<_> = paths
            .iter()
            .map(|(_, path)| format!("\"{path}\""))
            .collect();
        let error = Diagnostic::error(Code::Name, message)
            .label(span, "")
            .help(help);
        Err(self.report_misspelt(
            error,
            &format!("\"{path}\""),
            quoted.iter().map(String::as_str),
        ))
    }
}

/// A playback as the argument of a formula.
fn playback(playback: Playback) -> Value {
    Value::known(Type::Any, Geometry::Playback(playback.into()).into())
}
