//! The key by which a station groups its loads: `batch_key`, or a combiner's `match`.

use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Expr, Formula, LoadId, Value};

use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::services::watchers::Attempt;
use crate::world::World;

/// A key's formula. It is evaluated whenever a load asks to get in, and a last time as it enters.
pub(super) struct KeyField<'a> {
    field: BoundFormula<'a>,
    /// Whether it may change while a load waits outside.
    is_watched: bool,
    draws: Option<Draws<'a>>,
}

/// The random numbers of a key. Each visit of each load has a stream of its own, which every
/// evaluation reads from the start. So it does not matter how often a load asks.
struct Draws<'a> {
    /// The names of the station and the field.
    names: [&'a str; 2],
    /// For each slot of the slab, the number of its last load to enter, and how often that has.
    visits: Vec<(u64, u64)>,
}

impl Draws<'_> {
    fn visits_of(&self, load: LoadId, kernel: &Kernel) -> u64 {
        match self.visits.get(load.index()) {
            Some(&(number, visits)) if number == kernel.loads[load].number => visits,
            _ => 0,
        }
    }

    fn stream(&self, load: LoadId, kernel: &Kernel) -> Stream {
        let [station, field] = self.names;
        let number = kernel.loads[load].number.to_string();
        let visits = self.visits_of(load, kernel).to_string();
        kernel.stream(&[station, field, &number, &visits])
    }

    fn count_visit(&mut self, load: LoadId, kernel: &Kernel) {
        let visits = self.visits_of(load, kernel) + 1;
        if self.visits.len() <= load.index() {
            self.visits.resize(load.index() + 1, (0, 0));
        }
        self.visits[load.index()] = (kernel.loads[load].number, visits);
    }
}

impl<'a> KeyField<'a> {
    pub fn new(
        station: ElementId,
        name: &'a str,
        formula: &'a Formula,
        world: &World<'a, '_>,
    ) -> KeyField<'a> {
        let is_draw = |node: &Expr| matches!(node, Expr::Draw { .. });
        let changes = |node: &Expr| node.varies_for_a_load() && !is_draw(node);
        KeyField {
            field: BoundFormula::of(station, name, formula, &world.kernel),
            is_watched: formula.node.any(&changes),
            draws: formula.node.any(&is_draw).then(|| Draws {
                names: [world.name(station), name],
                visits: Vec::new(),
            }),
        }
    }

    /// The formula, if it may change while a load waits.
    pub fn watched(&self) -> Option<&'a Formula> {
        self.is_watched.then_some(self.field.formula)
    }

    fn evaluate(&mut self, load: LoadId, kernel: &mut Kernel) -> Value {
        if let Some(draws) = &self.draws {
            self.field.draw_from(draws.stream(load, kernel));
        }
        self.field.key(load, kernel)
    }

    /// The key of a load that asks to get in. Its sender is woken when that may have changed.
    pub fn of_waiting(&mut self, load: LoadId, sender: ElementId, world: &mut World) -> Value {
        if !self.is_watched {
            return self.evaluate(load, &mut world.kernel);
        }
        world.kernel.interpreter.get_mut().forget_reads();
        let key = self.evaluate(load, &mut world.kernel);
        world
            .watchers
            .watch(sender, Attempt::Move, &mut world.kernel);
        key
    }

    /// The key of a load that has just entered, which it keeps.
    pub fn of_entered(&mut self, load: LoadId, kernel: &mut Kernel) -> Value {
        let key = self.evaluate(load, kernel);
        if let Some(draws) = &mut self.draws {
            draws.count_visit(load, kernel);
        }
        key
    }
}
