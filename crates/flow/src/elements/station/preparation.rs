//! What must be in place before a server works: a setup (changeover), and resources.

use std::borrow::Cow;

use diorama_formula::code::{Datum, Symbols, Word};
use diorama_ir::{self as ir, ElementId, Expr, Formula, LoadId, Resume, Time};

use super::pairing::fits_of;
use super::server::{Server, Step};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::evaluation::Subject;
use crate::kernel::rank::{BoundRank, priority_of};
use crate::services::resources::claim::{ClaimId, Requester};
use crate::services::resources::wants::Needs;
use crate::world::World;

/// What must be in place before work: a setup, and resources. What every job looks at comes first.
#[repr(C)]
pub(super) struct Preparation<'a> {
    /// For each server, if there is an `attended`: the time of the work that follows the attended
    /// part.
    pub unattended: Box<[Time]>,
    /// For each server, if a setup, a `pick` or `fits` asks: what it was last set up for.
    pub keys: Box<[Option<Datum>]>,
    /// Whether every job needs the same with the same priority, which its claim then remembers.
    pub has_fixed_needs: bool,
    pub setups: u64,
    pub setup: Option<BoundFormula<'a>>,
    pub setup_key: Option<BoundFormula<'a>>,
    pub needs: Option<BoundFormula<'a>>,
    pub setup_needs: Option<BoundFormula<'a>>,
    pub attended: Option<BoundFormula<'a>>,
    pub priority: Option<BoundRank<'a>>,
    /// The key of the load for which a server has just been chosen, so that it is evaluated once.
    pub known_key: Option<(LoadId, Option<Datum>)>,
    /// For each server, if its setups can be called off or interrupted.
    changeovers: Box<[Changeover]>,
    preempts: bool,
}

/// A server's last setup, and how it was before its last job.
#[derive(Clone, Default)]
struct Changeover {
    setup: SetupProgress,
    key_before: Option<Datum>,
    setup_before: SetupProgress,
    /// Whether the job has counted in `setups`.
    is_counted: bool,
}

/// The time of a setup, and what is left of it if that was pre-empted.
#[derive(Clone, Copy, Default)]
struct SetupProgress {
    whole: Time,
    left: Option<Time>,
}

/// Whether a station's `pick` or `fits` reads `previous`.
pub fn reads_previous(spec: &ir::Station) -> bool {
    let mut formulas = spec.order.keys().iter().chain(fits_of(spec));
    formulas.any(|formula| formula.node.any(&|node| matches!(node, Expr::Previous)))
}

impl<'a> Preparation<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &World) -> Preparation<'a> {
        let servers = spec.servers.most().unwrap_or(1) as usize;
        let is_keyed = spec.setup.is_some() || reads_previous(spec);
        let is_revocable =
            spec.patience.is_some() || spec.preempts_servers() || spec.resume == Resume::Restart;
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
            priority: spec
                .priority
                .as_ref()
                .map(|rank| BoundRank::of(id, "priority", rank, &world.kernel)),
            keys: vec![
                initial_key.map(|key| Datum::new(key, symbols).into_key(symbols));
                if is_keyed { servers } else { 0 }
            ]
            .into(),
            unattended: vec![Time::ZERO; if spec.attended.is_some() { servers } else { 0 }].into(),
            known_key: None,
            changeovers: vec![
                Changeover::default();
                if is_keyed && is_revocable { servers } else { 0 }
            ]
            .into(),
            preempts: spec.preempts,
            setups: 0,
            has_fixed_needs: spec.setup_needs.is_none()
                && spec.needs.as_ref().is_some_and(is_constant)
                && spec.priority.iter().flat_map(|rank| &rank.keys).all(is_constant)
                // A load may hold some of them.
                && !world.plan.has_takes,
        }
    }

    /// Whether there is nothing to prepare.
    pub fn is_none(&self) -> bool {
        self.keys.is_empty() && !self.needs_resources()
    }

    /// A claim for a server, if the station needs resources.
    pub fn add_claim(&self, station: ElementId, server: u32, world: &mut World) -> Option<ClaimId> {
        let requester = Requester::new(station, server);
        self.needs_resources()
            .then(|| world.resources.add_claim(requester, self.preempts))
    }

    /// Has the claim of a new server remember its needs, if those are fixed.
    pub fn fix_needs(&mut self, server: &Server, world: &mut World) {
        if self.has_fixed_needs {
            self.set_needs(server, Step::Start, world);
            server.work.drop_needs(&mut world.allocator());
        }
    }

    pub fn restart_results(&mut self) {
        self.setups = 0;
        for changeover in &mut self.changeovers {
            changeover.is_counted = false;
        }
    }

    /// [`Preparation::change_over`] for any station: one that may call the setup off, or has yet to
    /// finish one for this key.
    pub fn change_over_revocably(
        &mut self,
        server: u32,
        load: LoadId,
        world: &mut World,
    ) -> Option<Time> {
        let key_before = self.keys.get(server as usize)?;
        if self.changeovers.is_empty() {
            return self.change_over(server, load, world);
        }
        let key_before = key_before.clone();
        let setup_before = self.changeovers[server as usize].setup;
        let new = self.change_over(server, load, world);
        let mut setup = setup_before;
        let time = match new {
            Some(whole) => {
                setup = SetupProgress { whole, left: None };
                new
            }
            None => setup.left.take_if(|_| self.key_of(load, world).is_some()),
        };
        self.changeovers[server as usize] = Changeover {
            setup,
            key_before,
            setup_before,
            is_counted: new.is_some(),
        };
        time
    }

    /// Leaves a server set up as it was before a job that has not begun.
    pub fn undo_changeover(&mut self, server: u32) {
        if let Some(changeover) = self.changeovers.get_mut(server as usize) {
            self.keys[server as usize] = changeover.key_before.take();
            changeover.setup = changeover.setup_before;
            self.setups -= u64::from(std::mem::take(&mut changeover.is_counted));
        }
    }

    /// All the time that a server's last setup takes, in a station that may interrupt it.
    pub fn setup_time(&self, server: u32) -> Time {
        self.changeovers[server as usize].setup.whole
    }

    /// Notes the time that a server's pre-empted setup still takes.
    pub fn leave_unfinished(&mut self, server: u32, left: Time) {
        self.changeovers[server as usize].setup.left = Some(left);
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
        let key = self.key_of(load, world)?;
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
        let resources = match field.formula.constant() {
            Some(needs) => Cow::Borrowed(needs),
            None => Cow::Owned(field.value(server.load, &mut world.kernel)),
        };
        let needs = Needs {
            resources: &resources,
            priority: priority_of(&mut self.priority, server.load, &mut world.kernel),
            load: Some(server.load),
        };
        server.work.set_needs(needs, &mut world.allocator());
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

    /// What a server must be set up for to work on a load, unless that is blank.
    #[inline(always)]
    pub fn key_of(&mut self, load: LoadId, world: &mut World) -> Option<Datum> {
        if self.known_key.is_some()
            && let Some((known, key)) = self.known_key.take()
            && known == load
        {
            return key;
        }
        match &mut self.setup_key {
            Some(field) => Some(
                field
                    .unless_blank(load, &mut world.kernel)?
                    .into_key(world.kernel.symbols),
            ),
            None => Some(Datum::Word(Symbols::load_type(
                world.kernel.loads[load].load_type,
            ))),
        }
    }

    /// Whether a server needs no setup for a load.
    #[inline]
    pub fn is_set_up(&mut self, server: u32, load: LoadId, world: &mut World) -> bool {
        self.setup.is_none() || {
            let key = self.key_of(load, world);
            self.has_key(server, key.as_ref())
        }
    }

    #[inline(always)]
    fn has_key(&self, server: u32, key: Option<&Datum>) -> bool {
        let own = self.keys[server as usize].as_ref();
        key.is_none_or(|key| own.is_some_and(|own| own.is_same_key(key)))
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
        let is_suited = |server: &u32| self.has_key(*server, key.as_ref());
        let suited = std::iter::once(first).chain(servers).find(is_suited);
        self.known_key = Some((load, key));
        suited.or(Some(first))
    }

    /// What a formula reads as `previous` on a server that has had no key: the load's own.
    #[inline(never)]
    pub fn first_previous(&mut self, load: LoadId, world: &mut World) -> Datum {
        let blank = Datum::Word(Word::BLANK);
        self.key_of(load, world).unwrap_or(blank)
    }
}
