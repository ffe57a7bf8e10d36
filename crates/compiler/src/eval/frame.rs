//! What the names of a scope stand for in one turn of a loop, one call or one instance of a
//! template.

use std::rc::Rc;

use diorama_base::source::Span;

use super::Evaluator;
use super::expand::NamespaceId;
use super::family::BranchId;
use super::force::{Task, ThunkId};
use super::resolve::{DeclarationId, Meaning, ScopeId};
use super::value::Value;

/// The values of the names of one scope: an environment.
pub struct Frame {
    /// The scope whose declarations the slots follow.
    scope: ScopeId,
    parent: Option<Rc<Frame>>,
    pub namespace: NamespaceId,
    slots: Vec<Slot>,
}

/// What a frame holds for one declaration.
#[derive(Clone)]
pub enum Slot {
    Value(Value),
    Thunk(ThunkId),
    Family(BranchId),
    /// A function, a template or a module, which needs no storage; or something that failed.
    Empty,
}

impl<'a> Evaluator<'a> {
    /// A frame for the scope that `construct` opens, whose first slots are `given`.
    pub(super) fn enter(
        &mut self,
        construct: Span,
        parent: &Rc<Frame>,
        given: Vec<Slot>,
    ) -> Rc<Frame> {
        let scope = self.resolution.opened[&construct];
        // Nothing is looked up in a scope that declares nothing.
        if self.resolution.scopes[scope.0].declarations.is_empty() {
            return parent.clone();
        }
        self.new_frame(scope, Some(parent.clone()), parent.namespace, given)
    }

    /// A frame whose first slots are `slots`. Its other declarations get new thunks and empty
    /// families.
    pub(super) fn new_frame(
        &mut self,
        scope: ScopeId,
        parent: Option<Rc<Frame>>,
        namespace: NamespaceId,
        mut slots: Vec<Slot>,
    ) -> Rc<Frame> {
        let resolution = self.resolution;
        let mut definitions = Vec::new();
        let others = &resolution.scopes[scope.0].declarations[slots.len()..];
        slots.reserve_exact(others.len());
        for &id in others {
            slots.push(match resolution.declaration(id).meaning {
                Meaning::Let(binding) | Meaning::Param(binding) => {
                    definitions.push((id, binding));
                    Slot::Thunk(self.thunk_after(definitions.len() - 1))
                }
                Meaning::Member { .. } => Slot::Family(self.new_branch()),
                _ => Slot::Empty,
            });
        }
        let frame = Rc::new(Frame {
            scope,
            parent,
            namespace,
            slots,
        });
        for (id, binding) in definitions {
            let task = match resolution.declaration(id).meaning {
                Meaning::Param(_) => Task::Param(binding, id),
                _ => Task::Let(binding),
            };
            self.new_definition(task, &frame);
        }
        frame
    }

    /// The frame, seen from `frame`, that holds a declaration.
    pub(super) fn declaring_frame(&self, id: DeclarationId, frame: &Rc<Frame>) -> Rc<Frame> {
        self.frame_of(self.resolution.declaration(id).scope, frame)
            .clone()
    }

    /// The frame of a scope, seen from `frame`.
    fn frame_of<'f>(&'f self, scope: ScopeId, frame: &'f Rc<Frame>) -> &'f Rc<Frame> {
        let mut nearest = frame;
        while nearest.scope != scope {
            match &nearest.parent {
                Some(parent) => nearest = parent,
                None => {
                    let module = self
                        .resolution
                        .module_scopes
                        .partition_point(|module| module.0 < scope.0);
                    return &self.namespaces[module].frame;
                }
            }
        }
        nearest
    }

    /// What the frame that holds a declaration has for it, seen from `frame`.
    #[inline(always)]
    pub(super) fn slot<'f>(&'f self, id: DeclarationId, frame: &'f Rc<Frame>) -> &'f Slot {
        let declaration = self.resolution.declaration(id);
        if matches!(declaration.meaning, Meaning::Broken) {
            &Slot::Empty
        } else {
            &self.frame_of(declaration.scope, frame).slots[declaration.slot]
        }
    }

    /// The value of a declaration, if it has been evaluated.
    #[inline]
    pub(super) fn evaluated<'f>(
        &'f self,
        id: DeclarationId,
        frame: &'f Rc<Frame>,
    ) -> Option<&'f Value> {
        match self.slot(id, frame) {
            Slot::Value(value) => Some(value),
            Slot::Thunk(thunk) => self.thunk(*thunk).value(),
            Slot::Family(_) | Slot::Empty => None,
        }
    }
}

impl Frame {
    pub fn scope(&self) -> ScopeId {
        self.scope
    }
}
