//! The `edits` of `world`: takes over what another program has changed in an exported USD stage.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_import::usd::{self, Edits};
use diorama_ir::{self as ir, Placing, ThingId, ThingRole};
use foldhash::{HashMap, HashSet};

use crate::catalog::scene::EDITS;
use crate::eval::Evaluator;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::numbering::IdClass;

impl Evaluator<'_> {
    /// The edited stage that `world` names, if it names one. It is read once.
    pub(super) fn edits(&mut self) -> Result<Option<Rc<Edits>>, ErrorReported> {
        if let Some(known) = &self.stages.edits {
            return known.clone();
        }
        self.demand_settings();
        let file = self
            .stages
            .world
            .and_then(|world| self.file_in(world, EDITS))
            .transpose()?;
        let edits = file.map(|(file, span)| match usd::read_exported(self.files, &file) {
            Ok((reading, exported)) => Ok(Rc::new(Edits::new(
                self.with_warnings_reported(reading, span),
                exported,
            ))),
            Err(error) => Err(self.report(error.label(span, ""))),
        });
        self.stages.edits.insert(edits.transpose()).clone()
    }

    /// Adds the prims that another program has added, once all of the model's own things are built.
    pub fn finish_edits(&mut self) -> Result<(), ErrorReported> {
        let Some(edits) = self.edits()? else {
            return Ok(());
        };
        let span = self
            .stages
            .world
            .and_then(|world| self.written(world, EDITS))
            .ok_or(ErrorReported)?
            .value
            .span;
        let names = self
            .numbering
            .all(IdClass::Thing)
            .iter()
            .map(|&entity| self.entity(entity).name.clone());
        let mut things: HashMap<String, ThingId> = names.zip((0..).map(ThingId)).collect();
        for (name, mut above) in edits.additions() {
            let parent = above.find_map(|above| things.get(above).copied());
            let placing = Placing::Still(Placement::IDENTITY);
            let thing = self.add_thing(ir::Thing {
                name: name.into(),
                span,
                parent,
                placing,
                role: ThingRole::Group,
            })?;
            things.insert(name.into(), thing);
        }
        let elements = self
            .numbering
            .all(IdClass::Element)
            .iter()
            .map(|&entity| self.entity(entity).name.as_str());
        let elements: HashSet<&str> = elements.collect();
        // A part, such as `press.table`, is named only if its element is still there.
        let is_of_element = |name: &&str| {
            let mut owners = name.match_indices(['.', '[']).map(|(end, _)| &name[..end]);
            elements.contains(name)
                || owners.any(|owner| elements.contains(owner) && !edits.is_removed(owner))
        };
        let removed = edits.removed().into_iter().filter(is_of_element);
        let others = edits
            .touched()
            .chain(removed)
            .filter(|name| !things.contains_key(*name));
        let left: Vec<&str> = others.chain(edits.touched_instancers()).collect();
        let is_simulated = |name: &&str| {
            let thing = things.get(*name).and_then(|&id| self.scene.thing(id));
            thing.is_some_and(|thing| matches!(thing.placing, Placing::Simulated(_)))
                && edits.changes(name).is_some()
        };
        let simulated: Vec<&str> = edits.touched().filter(is_simulated).collect();
        if !simulated.is_empty() {
            let message = format!(
                "the edits of {} after time 0 are not taken",
                listed(simulated, "and")
            );
            let help = "what is simulated starts with its edited shape, and the run does the rest";
            self.diagnostics.add_remark(
                Diagnostic::warning(Code::File, message)
                    .label(span, "")
                    .help(help),
            );
        }
        if !left.is_empty() {
            let message = format!("the edits of {} are not taken", listed(left, "and"));
            let help = "`edits` changes objects, lamps, cameras and stages; a flow element can follow one, as in `at: marker`";
            self.diagnostics.add_remark(
                Diagnostic::warning(Code::File, message)
                    .label(span, "")
                    .help(help),
            );
        }
        Ok(())
    }

    /// What `edits` has made of a thing, if it has changed its shape, light or lens.
    pub(super) fn edited_role(
        &mut self,
        thing: ThingId,
    ) -> Result<Option<ThingRole>, ErrorReported> {
        Ok(self
            .edits()?
            .and_then(|edits| edits.role(&self.entity(self.thing_entity(thing)).name)))
    }
}
