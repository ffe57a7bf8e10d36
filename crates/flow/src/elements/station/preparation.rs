//! What must be in place before a server works: a setup (changeover), and resources.

use std::borrow::Cow;

use diorama_formula::code::{Datum, Symbols, Word};
use diorama_ir::{self as ir, ElementId, Expr, Formula, LoadId, Order, Time};

use super::server::{Server, Step};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::evaluation::Subject;
use crate::world::World;

/// What must be in place before work: a setup, and resources. What every job looks at comes first.
#[repr(C)]
pub(super) struct Preparation<'a> {
    /// For each server, if there is an `attended`: the time of the work that follows the attended
    /// part.
    pub unattended: Box<[Time]>,
    /// For each server, if a setup or a `pick` asks: what it was last set up for.
    pub keys: Box<[Option<Datum>]>,
    /// Whether every job needs the same with the same priority, which its claim then remembers.
    pub has_fixed_needs: bool,
    pub setups: u64,
    pub setup: Option<BoundFormula<'a>>,
    pub setup_key: Option<BoundFormula<'a>>,
    pub needs: Option<BoundFormula<'a>>,
    pub setup_needs: Option<BoundFormula<'a>>,
    pub attended: Option<BoundFormula<'a>>,
    pub priority: Option<BoundFormula<'a>>,
    /// The key of the load for which a server has just been chosen, so that it is evaluated once.
    pub known_key: Option<(LoadId, Datum)>,
}

/// Whether this is a `pick` that reads `previous`, and so differs from server to server.
pub fn picks_by_server(order: &Order) -> bool {
    let is_previous = |node: &Expr| matches!(node, Expr::Previous);
    matches!(order, Order::Pick(pick) if pick.node.any(&is_previous))
}

impl<'a> Preparation<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &World) -> Preparation<'a> {
        let is_keyed = spec.setup.is_some() || picks_by_server(&spec.order);
        let is_constant = |formula: &Formula| formula.constant().is_some();
        let symbols = world.kernel.symbols;
        let initial_key = spec.initial_key.clone();
        Preparation {
            setup: BoundFormula::optional(id, "setup", &spec.setup, &world.kernel),
            setup_key: BoundFormula::optional(id, "setup_key", &spec.setup_key, &world.kernel),
            needs: BoundFormula::optional(id, "needs", &spec.needs, &world.kernel),
            setup_needs: BoundFormula::optional(
                id,
                "setup_needs",
                &spec.setup_needs,
                &world.kernel,
            ),
            attended: BoundFormula::optional(id, "attended", &spec.attended, &world.kernel),
            priority: BoundFormula::optional(id, "priority", &spec.priority, &world.kernel),
            keys: vec![
                initial_key.map(|key| Datum::new(key, symbols).into_key(symbols));
                if is_keyed { spec.servers as usize } else { 0 }
            ]
            .into(),
            unattended: vec![
                Time::ZERO;
                if spec.attended.is_some() {
                    spec.servers as usize
                } else {
                    0
                }
            ]
            .into(),
            known_key: None,
            setups: 0,
            has_fixed_needs: spec.setup_needs.is_none()
                && spec.needs.as_ref().is_some_and(is_constant)
                && spec.priority.as_ref().is_none_or(is_constant),
        }
    }

    /// Whether there is nothing to prepare.
    pub fn is_none(&self) -> bool {
        self.keys.is_empty() && !self.needs_resources()
    }

    /// Notes what a server is now set up for, and gives the time of the setup if it needs one.
    #[inline(always)]
    pub fn change_over(&mut self, server: u32, load: LoadId, world: &mut World) -> Option<Time> {
        // Mostly both keys are atoms.
        if let Some(key) = self.bare_key(load, world)
            && let Some(Datum::Word(last)) = &mut self.keys[server as usize]
            && let Some(setup) = &mut self.setup
        {
            let previous = Datum::Word(std::mem::replace(last, key));
            if previous.word() == key {
                return None;
            }
            self.setups += 1;
            return Some(setup.time(Subject::after(&previous, load), &mut world.kernel));
        }
        self.change_over_to_any_key(server, load, world)
    }

    /// A load's key, if it is an atom that needs no evaluation.
    #[inline(always)]
    fn bare_key(&self, load: LoadId, world: &World) -> Option<Word> {
        match &self.setup_key {
            Some(field) => field.bare_atom(load, &world.kernel),
            None => Some(Symbols::load_type(world.kernel.loads[load].load_type)),
        }
    }

    #[inline(never)]
    fn change_over_to_any_key(
        &mut self,
        server: u32,
        load: LoadId,
        world: &mut World,
    ) -> Option<Time> {
        let key = self.key_of(load, world);
        let last = &mut self.keys[server as usize];
        let is_suited = last.as_ref().is_some_and(|last| last.is_same_key(&key));
        let time = self.setup.as_mut().filter(|_| !is_suited).map(|setup| {
            let subject = Subject::after(last.as_ref().unwrap_or(&key), load);
            setup.time(subject, &mut world.kernel)
        });
        self.setups += u64::from(time.is_some());
        *last = Some(key);
        time
    }

    /// Evaluates which resources the setup or the work needs. They stay the same through any pause.
    #[inline(never)]
    pub fn set_needs(&mut self, server: &Server, step: Step, world: &mut World) {
        let of_setup = self.setup_needs.as_mut().filter(|_| step == Step::Setup);
        let Some(field) = of_setup.or(self.needs.as_mut()) else {
            return server.work.drop_needs(&mut world.allocator());
        };
        let needs = match field.formula.constant() {
            Some(needs) => Cow::Borrowed(needs),
            None => Cow::Owned(field.value(server.load, &mut world.kernel)),
        };
        let priority = self.priority.as_mut().map_or(0.0, |priority| {
            priority.number(server.load, &mut world.kernel)
        });
        server
            .work
            .set_needs(&needs, priority, &mut world.allocator());
    }

    pub fn needs_resources(&self) -> bool {
        self.needs.is_some() || self.setup_needs.is_some()
    }

    #[inline(always)]
    pub fn unattended(&self, server: u32) -> Time {
        self.unattended
            .get(server as usize)
            .copied()
            .unwrap_or_default()
    }

    #[inline(always)]
    pub fn key_of(&mut self, load: LoadId, world: &mut World) -> Datum {
        if self.known_key.is_some()
            && let Some((known, key)) = self.known_key.take()
            && known == load
        {
            return key;
        }
        match &mut self.setup_key {
            Some(field) => field
                .datum(load, &mut world.kernel)
                .into_key(world.kernel.symbols),
            None => Datum::Word(Symbols::load_type(world.kernel.loads[load].load_type)),
        }
    }

    /// The first of these servers that is set up for the load, or else the first.
    #[inline(always)]
    pub fn best_server(
        &mut self,
        load: LoadId,
        mut servers: impl Iterator<Item = u32> + Clone,
        world: &mut World,
    ) -> Option<u32> {
        let first = servers.next()?;
        if self.setup.is_none() || servers.clone().next().is_none() {
            return Some(first);
        }
        if let Some(key) = self.bare_key(load, world) {
            let is_suited = |server: &u32| matches!(self.keys[*server as usize], Some(Datum::Word(own)) if own == key);
            return std::iter::once(first)
                .chain(servers)
                .find(is_suited)
                .or(Some(first));
        }
        let key = self.key_of(load, world);
        let is_suited = |server: &u32| {
            let own = self.keys[*server as usize].as_ref();
            own.is_some_and(|own| own.is_same_key(&key))
        };
        let suited = std::iter::once(first).chain(servers).find(is_suited);
        self.known_key = Some((load, key));
        suited.or(Some(first))
    }

    /// What a formula reads as `previous`.
    pub fn previous(&mut self, server: u32, load: LoadId, world: &mut World) -> Datum {
        self.keys[server as usize]
            .clone()
            .unwrap_or_else(|| self.key_of(load, world))
    }
}
