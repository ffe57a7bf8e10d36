//! What must be in place before a server works: a setup (changeover), and resources.

use diorama_ir::{self as ir, ElementId, LoadId, Time, Value};

use crate::kernel::bound_formula::BoundFormula;
use crate::world::World;

/// What must be in place before work: a setup, and resources.
pub(super) struct Preparation<'a> {
    pub setup: Option<BoundFormula<'a>>,
    pub setup_key: Option<BoundFormula<'a>>,
    pub needs: Option<BoundFormula<'a>>,
    pub setup_needs: Option<BoundFormula<'a>>,
    pub attended: Option<BoundFormula<'a>>,
    pub priority: Option<BoundFormula<'a>>,
    /// For each server, if there is a setup or a `pick`: what it was last set up for.
    pub keys: Vec<Option<Value>>,
    /// For each server, if there is an `attended`: the time of the work that follows the attended
    /// part.
    pub unattended: Vec<Time>,
    /// The key of the load for which a server has just been chosen, so that it is evaluated once.
    pub known_key: Option<(LoadId, Value)>,
    pub setups: u64,
}

impl<'a> Preparation<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &World) -> Preparation<'a> {
        let is_keyed = spec.setup.is_some() || matches!(spec.order, ir::Order::Pick(_));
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
                spec.initial_key.as_ref().map(Value::as_key);
                if is_keyed { spec.servers as usize } else { 0 }
            ],
            unattended: vec![
                Time::ZERO;
                if spec.attended.is_some() {
                    spec.servers as usize
                } else {
                    0
                }
            ],
            known_key: None,
            setups: 0,
        }
    }

    /// Whether there is nothing to prepare.
    pub fn is_none(&self) -> bool {
        self.keys.is_empty() && !self.needs_resources()
    }

    pub fn needs_resources(&self) -> bool {
        self.needs.is_some() || self.setup_needs.is_some()
    }

    pub fn unattended(&self, server: u32) -> Time {
        self.unattended
            .get(server as usize)
            .copied()
            .unwrap_or_default()
    }

    pub fn key_of(&mut self, load: LoadId, world: &mut World) -> Value {
        match (self.known_key.take(), &mut self.setup_key) {
            (Some((known, key)), _) if known == load => key,
            (_, Some(field)) => field.key(load, &mut world.kernel),
            (_, None) => Value::LoadType(world.kernel.loads[load].load_type),
        }
    }

    /// The first of these servers that is set up for the load, or else the first.
    pub fn best_server(
        &mut self,
        load: LoadId,
        servers: impl Iterator<Item = u32>,
        world: &mut World,
    ) -> Option<u32> {
        let mut servers = servers.peekable();
        let first = servers.next()?;
        if self.setup.is_none() || servers.peek().is_none() {
            return Some(first);
        }
        let key = self.key_of(load, world);
        let is_suited = |server: &u32| self.keys[*server as usize].as_ref() == Some(&key);
        let suited = std::iter::once(first).chain(servers).find(is_suited);
        self.known_key = Some((load, key));
        suited.or(Some(first))
    }

    /// What a formula reads as `previous`.
    pub fn previous(&mut self, server: u32, load: LoadId, world: &mut World) -> Value {
        self.keys[server as usize]
            .clone()
            .unwrap_or_else(|| self.key_of(load, world))
    }
}
