//! Names, values, templates and modules: from syntax trees to checked values and formulas.
//!
//! `resolve` maps names to declarations, `expand` finds out which elements there are, and `force` works out each
//! definition once, on demand. What only the run can tell becomes a typed formula, which `stage` builds.

mod accept;
pub mod attribute;
mod blank;
mod body;
pub mod builtin;
mod call;
mod collection;
pub mod color;
mod constraint;
mod crowd;
pub mod diagnostics;
mod element;
pub mod expand;
mod expression;
mod family;
mod field;
mod force;
pub mod frame;
mod groups;
pub mod holding;
pub mod inspect;
pub mod limits;
pub mod mismatch;
pub mod modules;
pub mod numbering;
mod operator;
mod path;
mod placed;
pub mod placement;
mod program;
pub mod reading;
pub mod resolve;
mod results;
mod rig;
mod rule;
mod settings;
mod soft;
mod stage;
pub mod thing;
pub mod types;
mod usd;
pub mod value;
mod walker;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources, Span};
use diorama_geometry::Placement;
use diorama_ir::VarId;

use self::attribute::Attributes;
use self::blank::Blanks;
use self::builtin::Data;
use self::diagnostics::{DiagnosticSink, ErrorReported};
use self::expand::{Entity, EntityId, Namespace, NamespaceId, Product};
use self::family::Branch;
use self::force::{Context, Thunk, ThunkId};
use self::frame::Frame;
use self::holding::Holdings;
use self::limits::Spent;
use self::modules::{ModuleId, Modules};
use self::numbering::Numbering;
use self::program::Inputs;
pub use self::program::Program;
use self::resolve::{DeclarationId, Resolution};
use self::value::Value;

/// A list of `var`s, and their ids.
type VarList = (Rc<[Value]>, Arc<[VarId]>);

pub struct Evaluator<'a> {
    files: &'a dyn Files,
    pub sources: &'a Sources,
    pub modules: &'a Modules,
    pub resolution: &'a Resolution<'a>,
    pub inputs: &'a Inputs<'a>,
    pub mistakes: DiagnosticSink,

    namespaces: Vec<Namespace<'a>>,
    entities: Vec<Entity<'a>>,
    branches: Vec<Branch>,
    pub numbering: Numbering,
    /// The `run` that counts.
    settings: Option<EntityId>,
    is_setting_duration: bool,
    collected: HashSet<ModuleId>,
    is_expanded: bool,
    /// Whether an item was left out for a mistake, so that the model is not whole.
    pub has_gaps: bool,
    /// Templates that went too deep.
    runaways: HashSet<DeclarationId>,

    thunks: Vec<Thunk<'a>>,
    /// The thunks that nothing may ever ask for, by the place of their expression.
    definitions: BTreeMap<Span, Vec<ThunkId>>,
    /// The thunks under way, outermost first.
    forcing: Vec<ThunkId>,
    context: Context,
    /// A chain of thunks grew too long for the stack, and is being left to start again from its far end.
    unwinding: bool,
    hidden_names: BTreeMap<Span, (DeclarationId, Rc<Frame>)>,
    pub attributes: Attributes,
    pub scene: thing::Scene,
    pub stages: usd::Stages,
    pub crowds: crowd::Crowds,
    pub holdings: Holdings,
    data: Data,
    blanks: Blanks,
    /// By the address of a list of `var`s, which is kept so that the address is not used again.
    var_lists: HashMap<usize, VarList>,
    placements: HashMap<usize, Placement>,
    /// The fields that the model reads, by the places of their names.
    read_fields: HashSet<Span>,
    /// How many names the formulas bind.
    pub locals: u32,

    sightings: BTreeMap<Span, Vec<value::Value>>,

    spent: Spent,
    links: usize,
    name_bytes: usize,
    nesting: usize,
    halted: bool,
}

impl<'a> Evaluator<'a> {
    /// Expands a model, and gives its products in written order. Nothing else is worked out until it is asked for.
    pub fn expanded(
        program: &'a Program<'a>,
        mistakes: DiagnosticSink,
        holdings: &Holdings,
    ) -> (Evaluator<'a>, Vec<Product<'a>>) {
        let (first, products) =
            Evaluator::attempt_expansion(program, mistakes.clone(), holdings, Numbering::default());
        match first.numbering.corrected(&first.entities, &products) {
            Some(numbering) if !first.halted => {
                drop((first, products));
                Evaluator::attempt_expansion(program, mistakes, holdings, numbering)
            }
            _ => (first, products),
        }
    }

    fn attempt_expansion(
        program: &'a Program<'a>,
        mistakes: DiagnosticSink,
        holdings: &Holdings,
        numbering: Numbering,
    ) -> (Evaluator<'a>, Vec<Product<'a>>) {
        let Program {
            files,
            sources,
            modules,
            resolution,
            inputs,
        } = program;
        let mut this = Evaluator {
            files: *files,
            sources,
            modules,
            resolution,
            inputs,
            mistakes,
            namespaces: Vec::new(),
            entities: Vec::new(),
            branches: Vec::new(),
            numbering,
            settings: None,
            is_setting_duration: false,
            collected: HashSet::new(),
            is_expanded: false,
            has_gaps: resolution.has_gaps,
            runaways: HashSet::new(),
            thunks: Vec::new(),
            definitions: BTreeMap::new(),
            forcing: Vec::new(),
            context: Context::default(),
            unwinding: false,
            hidden_names: BTreeMap::new(),
            attributes: Attributes::default(),
            scene: thing::Scene::default(),
            stages: usd::Stages::default(),
            crowds: crowd::Crowds::default(),
            holdings: holdings.clone(),
            data: Data::default(),
            blanks: Blanks::default(),
            var_lists: HashMap::new(),
            placements: HashMap::new(),
            read_fields: HashSet::new(),
            locals: 0,
            sightings: BTreeMap::new(),
            spent: Spent::default(),
            links: 0,
            name_bytes: 0,
            nesting: 0,
            halted: false,
        };
        for (id, module) in modules.all.iter().enumerate() {
            let frame = this.new_frame(
                resolution.module_scopes[id],
                None,
                NamespaceId(id),
                Vec::new(),
            );
            this.add_namespace(frame, module.prefix.clone(), &module.tree.items, None);
        }
        let mut products = Vec::new();
        this.collect(NamespaceId(modules.main().0), &mut products);
        this.is_expanded = true;
        (this, products)
    }

    pub fn entity(&self, id: EntityId) -> &Entity<'a> {
        &self.entities[id.0]
    }

    /// The frame of the top level of the model's own file.
    pub fn main_frame(&self) -> Rc<Frame> {
        self.namespaces[self.modules.main().0].frame.clone()
    }

    pub fn report(&mut self, diagnostic: Diagnostic) -> ErrorReported {
        if self.is_stopped() {
            ErrorReported
        } else {
            self.mistakes.add(self.traced_to_model(diagnostic))
        }
    }

    fn is_in_library(&self, span: Span) -> bool {
        let module = self
            .sources
            .path(span.file)
            .to_str()
            .and_then(|path| path.strip_prefix("std."));
        modules::LIBRARY
            .iter()
            .any(|(name, _)| Some(*name) == module)
    }

    /// A mistake that shows in a template of the standard library lies in the instance that the model has made of it.
    fn traced_to_model(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if diagnostic
            .span()
            .is_some_and(|span| self.is_in_library(span))
        {
            let instances = self
                .holders(self.context.namespace)
                .into_iter()
                .map(|id| self.entity(id).span);
            if let Some(span) = instances.rev().find(|&span| !self.is_in_library(span)) {
                diagnostic = diagnostic.label(span, "in this instance");
                diagnostic.labels.rotate_right(1);
            }
        }
        diagnostic
    }

    /// Reports a mistake whose primary place holds `written`, and offers the candidate that was probably meant.
    pub fn report_misspelt<'n>(
        &mut self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> ErrorReported {
        if self.is_stopped() {
            return ErrorReported;
        }
        // A name from a table or a record is reported at the expression that gave it, which a fix must not replace.
        let is_in_place = diagnostic
            .span()
            .is_some_and(|span| self.sources.snippet(span) == written);
        let Some(mut diagnostic) = self
            .mistakes
            .with_suggestion(diagnostic, written, candidates)
        else {
            return ErrorReported;
        };
        diagnostic.fix = diagnostic.fix.filter(|_| is_in_place);
        self.mistakes.add(diagnostic)
    }

    /// Whether all work under way is being given up, so that what fails now is no mistake of its own.
    pub fn is_stopped(&self) -> bool {
        self.halted || self.unwinding
    }
}
