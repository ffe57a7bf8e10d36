//! The evaluator: from syntax trees to checked values and formulas.
//!
//! It has three passes. [`resolve`] maps names to declarations, `expand` finds out which elements
//! there are, and `force` evaluates each definition once, on demand (call by need). It is a partial
//! evaluator: what is known before the run is folded to a constant, and `stage` builds a typed
//! formula from the rest.
//!
//! All its state is in one `Evaluator`, to which each file here and in `scene` adds the methods for
//! one part of the language.

mod accept;
pub(crate) mod attribute;
mod blank;
pub(crate) mod builtin;
mod call;
mod collection;
pub(crate) mod color;
mod comprehension;
mod deadline;
pub mod diagnostics;
mod element;
pub(crate) mod entity;
mod event;
pub(crate) mod expand;
mod expression;
mod family;
mod field;
mod filter;
pub(crate) mod force;
mod frame;
mod index;
pub(crate) mod infer;
pub mod inspect;
pub(crate) mod limits;
pub(crate) mod mismatch;
pub mod modules;
pub(crate) mod numbering;
mod operator;
mod path;
mod program;
mod quantity;
pub mod resolve;
mod results;
mod rule;
mod settings;
mod shortcut;
mod stage;
mod timing;
pub mod types;
pub mod value;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources, Span};
use diorama_geometry::Placement;
use diorama_ir::VarId;
use foldhash::{HashMap, HashSet};

use self::attribute::Attributes;
use self::blank::Blanks;
use self::builtin::{DataCache, SlotName, StopName, Trips};
use self::collection::RecordShape;
use self::diagnostics::{DiagnosticSink, ErrorReported};
use self::entity::{Entity, EntityId};
use self::expand::{ExpandedItem, Namespace, NamespaceId};
use self::family::Branch;
use self::filter::FilterIndices;
use self::force::{EvalContext, Thunk, ThunkId};
use self::frame::Frame;
use self::infer::InferredDimensions;
use self::limits::Spent;
use self::modules::{ModuleId, Modules};
use self::numbering::Numbering;
use self::program::Inputs;
pub(crate) use self::program::Program;
use self::resolve::{DeclarationId, Resolution};
use self::stage::ConstantPool;
use self::value::Value;
use crate::scene::SceneState;
use crate::scene::crowd::Crowds;
use crate::scene::usd::Stages;

/// A list of `var`s, and their ids.
type VarList = (Rc<[Value]>, Arc<[VarId]>);

/// The state of one evaluation of a model.
pub(crate) struct Evaluator<'a> {
    // What is read, and what is reported.
    pub files: &'a dyn Files,
    pub sources: &'a Sources,
    pub modules: &'a Modules,
    pub resolution: &'a Resolution<'a>,
    pub inputs: &'a Inputs<'a>,
    pub diagnostics: DiagnosticSink,

    // Expansion.
    pub namespaces: Vec<Namespace<'a>>,
    entities: Vec<Entity<'a>>,
    /// The nodes of the key trees of all families.
    branches: Vec<Branch>,
    pub numbering: Numbering,
    /// The `run` that counts.
    settings: Option<EntityId>,
    /// Whether the caller's duration is being evaluated, so that `run.duration` means the model's.
    is_setting_duration: bool,
    /// The modules whose items are in the list of expanded items already.
    collected: HashSet<ModuleId>,
    /// Whether expansion is over, so that all declared elements are known.
    pub is_expanded: bool,
    /// Whether an item was left out for an error, so that the model is not whole.
    pub has_gaps: bool,
    /// The templates whose recursion went too deep.
    runaway_templates: HashSet<DeclarationId>,

    // Evaluation on demand.
    thunks: Vec<Thunk<'a>>,
    /// The thunks that nothing may ever ask for, by the span of their expression.
    definitions: BTreeMap<Span, Vec<ThunkId>>,
    /// The thunks under way, outermost first.
    forcing: Vec<ThunkId>,
    pub context: EvalContext,
    /// Whether a chain of thunks grew too long for the stack, and is being left to start again from
    /// its far end.
    pub unwinding: bool,
    /// The names that were read as units although a value has them too. Each may get a warning.
    hidden_names: BTreeMap<Span, (DeclarationId, Rc<Frame>)>,

    // What has been found so far.
    pub attributes: Attributes,
    pub scene: SceneState,
    pub stages: Stages,
    pub crowds: Crowds,
    pub inferred: InferredDimensions,
    data: DataCache,
    trips: Trips,
    slot_name: SlotName,
    stop_name: StopName,
    blanks: Blanks,
    filters: FilterIndices,
    constants: ConstantPool,
    /// What each record literal made last, by its span.
    record_shapes: HashMap<Span, RecordShape>,
    /// The lists that hold only `var`s, by their address. Each is kept so that its address is not
    /// used again.
    var_lists: HashMap<usize, VarList>,
    /// The placement of each namespace in the world, by its id.
    pub placements: HashMap<usize, Placement>,
    /// The fields that the model reads, by the spans of their names.
    read_fields: HashSet<Span>,
    /// How many local names the formulas bind.
    pub locals: u32,
    /// The values of the expressions that an editor watches.
    watched_values: BTreeMap<Span, Vec<Value>>,

    // What counts against the limits.
    pub spent: Spent,
    /// How many routes, rules, `expect`s and `use`s have been expanded.
    links: usize,
    /// The total length of the full names of all elements.
    name_bytes: usize,
    /// How deep the evaluator's own recursion is.
    nesting: usize,
    /// Whether a limit was passed, after which nothing more is evaluated.
    halted: bool,
}

impl<'a> Evaluator<'a> {
    /// Expands a model, and gives its expanded items in written order. Nothing else is evaluated
    /// until it is asked for.
    pub fn expanded(
        program: &'a Program<'a>,
        diagnostics: DiagnosticSink,
        inferred: &InferredDimensions,
    ) -> (Evaluator<'a>, Vec<ExpandedItem<'a>>) {
        let (first, expanded_items) = Evaluator::attempt_expansion(
            program,
            diagnostics.clone(),
            inferred,
            Numbering::default(),
        );
        match first.numbering.corrected(&first.entities, &expanded_items) {
            Some(numbering) if !first.halted => {
                drop((first, expanded_items));
                Evaluator::attempt_expansion(program, diagnostics, inferred, numbering)
            }
            _ => (first, expanded_items),
        }
    }

    /// Expands a model once, with the ids that `numbering` has planned, if any.
    fn attempt_expansion(
        program: &'a Program<'a>,
        diagnostics: DiagnosticSink,
        inferred: &InferredDimensions,
        numbering: Numbering,
    ) -> (Evaluator<'a>, Vec<ExpandedItem<'a>>) {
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
            diagnostics,
            namespaces: Vec::new(),
            entities: Vec::new(),
            branches: Vec::new(),
            numbering,
            settings: None,
            is_setting_duration: false,
            collected: HashSet::default(),
            is_expanded: false,
            has_gaps: resolution.has_gaps,
            runaway_templates: HashSet::default(),
            thunks: Vec::new(),
            definitions: BTreeMap::new(),
            forcing: Vec::new(),
            context: EvalContext::default(),
            unwinding: false,
            hidden_names: BTreeMap::new(),
            attributes: Attributes::default(),
            scene: SceneState::default(),
            stages: Stages::default(),
            crowds: Crowds::default(),
            inferred: inferred.clone(),
            data: DataCache::default(),
            trips: Trips::default(),
            slot_name: SlotName::default(),
            stop_name: StopName::default(),
            blanks: Blanks::default(),
            filters: FilterIndices::default(),
            constants: ConstantPool::default(),
            record_shapes: HashMap::default(),
            var_lists: HashMap::default(),
            placements: HashMap::default(),
            read_fields: HashSet::default(),
            locals: 0,
            watched_values: BTreeMap::new(),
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
        let mut expanded_items = Vec::new();
        this.collect(NamespaceId(modules.main().0), &mut expanded_items);
        this.is_expanded = true;
        (this, expanded_items)
    }

    pub fn entity(&self, id: EntityId) -> &Entity<'a> {
        &self.entities[id.0]
    }

    /// The frame of the top level of the model's own file.
    pub fn main_frame(&self) -> Rc<Frame> {
        self.namespaces[self.modules.main().0].frame.clone()
    }

    /// Reports a diagnostic, unless the work that found it is being given up.
    pub fn report(&mut self, diagnostic: Diagnostic) -> ErrorReported {
        if self.is_stopped() {
            ErrorReported
        } else {
            self.diagnostics.add(self.traced_to_model(diagnostic))
        }
    }

    /// Whether a span lies in the standard library.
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

    /// Makes a diagnostic inside a template of the standard library point first at the model's
    /// instance of it.
    fn traced_to_model(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if diagnostic
            .span()
            .is_some_and(|span| self.is_in_library(span))
        {
            let instances = self
                .enclosing_instances(self.context.namespace)
                .into_iter()
                .map(|id| self.entity(id).span);
            if let Some(span) = instances.rev().find(|&span| !self.is_in_library(span)) {
                diagnostic = diagnostic.label(span, "in this instance");
                diagnostic.labels.rotate_right(1);
            }
        }
        diagnostic
    }

    /// Reports an error whose primary place holds `written`, and offers the candidate that was
    /// probably meant.
    pub fn report_misspelt<'n>(
        &mut self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> ErrorReported {
        if self.is_stopped() {
            return ErrorReported;
        }
        // A name from a table or a record is reported at the expression that gave it, which a fix
        // must not replace.
        let is_in_place = diagnostic
            .span()
            .is_some_and(|span| self.sources.snippet(span) == written);
        let Some(mut diagnostic) = self
            .diagnostics
            .with_suggestion(diagnostic, written, candidates)
        else {
            return ErrorReported;
        };
        diagnostic.fix = diagnostic.fix.filter(|_| is_in_place);
        self.diagnostics.add(diagnostic)
    }

    /// Whether all work under way is being given up, so that what fails now is no error of its own.
    pub fn is_stopped(&self) -> bool {
        self.halted || self.unwinding
    }
}
