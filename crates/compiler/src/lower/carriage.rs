//! Lowers what a route says of the vehicles that carry its loads: `by`, `from`, `to` and `stays`.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_check::journeys::{far_end, far_from_node};
use diorama_ir::{
    self as ir, Carriage, Distribution, ElementId, Expr, Function, ListFunction, Network, Rank,
    Terminal, Via,
};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::fields::Fields;
use super::{rank, round, tour};
use crate::catalog::route::{BY, FROM, PRIORITY, STAYS, TO};
use crate::catalog::{FieldSpec, Kind, Kinds};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

/// The state of lowering the carriages of all routes.
pub struct Carriages<'m> {
    elements: &'m [ir::Element],
    /// Whether some element is a stand-in, which may lack its `at` and be the node that is nearest.
    has_stand_ins: bool,
    /// The path network, once a route has needed it.
    network: Option<Network>,
    /// The node that is nearest to each element that has been asked for.
    nearest: HashMap<ElementId, ElementId>,
    /// The same for the slots of each rack.
    near_slots: HashMap<ElementId, Terminal>,
    /// All nodes, once a formula may have given any.
    all_nodes: Option<Arc<[ElementId]>>,
}

/// What all arrows of a chain with `by` have in common.
pub struct Transport {
    by: Vec<ElementId>,
    are_cranes: bool,
    /// The ends that are written.
    from: Option<Terminal>,
    to: Option<Terminal>,
    priority: Option<Rank>,
    stays: bool,
    via: Option<Via>,
}

impl<'m> Carriages<'m> {
    pub fn new(elements: &'m [ir::Element], has_stand_ins: bool) -> Carriages<'m> {
        Carriages {
            elements,
            has_stand_ins,
            network: None,
            nearest: HashMap::default(),
            near_slots: HashMap::default(),
            all_nodes: None,
        }
    }

    /// The transport of a chain, if it has `by`.
    pub fn transport(&mut self, fields: &mut Fields) -> Result<Option<Transport>, ErrorReported> {
        let by: IndexSet<_> = match fields.given(BY).as_ref().and_then(|by| by.as_known()) {
            Some(ir::Value::Any(fleets)) => fleets.iter().copied().collect(),
            Some(fleet) => fleet.element().into_iter().collect(),
            None => return Ok(None),
        };
        let mut kinds = IndexSet::new();
        for id in &by {
            // A stand-in has had its error.
            if let ir::Kind::Vehicle(fleet) = &self.elements[id.index()].kind {
                kinds.insert(fleet.crane().is_some());
            }
        }
        if kinds.len() > 1 {
            let message = "a crane cannot share a route with vehicles on paths";
            return Err(fields.refuse(BY, message, "give each a route of its own"));
        }
        let priority = fields.value(PRIORITY)?;
        let priority = match priority
            .as_number()
            .filter(|_| priority.ty.fits(&Type::NUMBER))
        {
            Some(_) => None,
            None => rank::optional(fields, PRIORITY)?,
        };
        Ok(Some(Transport {
            by: by.into_iter().collect(),
            are_cranes: kinds.contains(&true),
            from: self.written_end(fields, FROM)?,
            to: self.written_end(fields, TO)?,
            priority,
            stays: fields.flag(STAYS)?,
            via: tour::via(fields, kinds.contains(&true))?,
        }))
    }

    fn written_end(
        &mut self,
        fields: &mut Fields,
        field: &FieldSpec,
    ) -> Result<Option<Terminal>, ErrorReported> {
        if let Some(node) = fields.element(field) {
            return Ok(Some(Terminal::Node(node)));
        }
        let Some(node) = fields.optional(field)? else {
            return Ok(None);
        };
        let among = match possible_values(&node.node) {
            Some(values) => {
                fields.ev.spend(values.len(), node.span)?;
                let nodes = values.iter().filter_map(|value| value.element());
                let nodes: IndexSet<_> = nodes.filter(|id| self.is_node(*id)).collect();
                nodes.into_iter().collect()
            }
            None => self.all_nodes(),
        };
        Ok(Some(Terminal::Computed { node, among }))
    }

    fn is_node(&self, id: ElementId) -> bool {
        matches!(self.elements[id.index()].kind, ir::Kind::Node { .. })
    }

    fn all_nodes(&mut self) -> Arc<[ElementId]> {
        let nodes = self.all_nodes.clone().unwrap_or_else(|| {
            let ids = (0..self.elements.len() as u32).map(ElementId);
            ids.filter(|id| self.is_node(*id)).collect()
        });
        self.all_nodes.insert(nodes).clone()
    }

    /// The carriage of one route of a chain.
    pub fn of(
        &mut self,
        fields: &mut Fields,
        transport: &Transport,
        route: &ir::Route,
    ) -> Result<Carriage, ErrorReported> {
        if transport.stays {
            self.check_stay(fields, route.to)?;
        }
        let ends = [
            (FROM, route.from, &transport.from),
            (TO, route.to, &transport.to),
        ];
        let [from, to] = ends.map(|(field, element, written)| match written {
            Some(terminal) => Ok(terminal.clone()),
            None => self.own_end(fields, element, field.name, transport.are_cranes),
        });
        let carriage = Carriage {
            by: transport.by.clone(),
            from: from?,
            to: to?,
            priority: transport.priority.clone(),
            stays: transport.stays,
            via: transport.via.clone(),
            has_rack: [route.from, route.to]
                .iter()
                .any(|end| self.elements[end.index()].rack().is_some()),
        };
        tour::check_carriage(fields, &carriage, self.elements)?;
        round::check_carriage(fields, &carriage, route, self.elements)?;
        let nodes = [carriage.from.node(), carriage.to.node()];
        let mut outcome = Ok(carriage);
        for ((field, element, written), node) in ends.into_iter().zip(nodes) {
            if let (None, Some(node)) = (written, node)
                && let Some(far) = far_from_node(self.elements, element, node)
            {
                let diagnostic = far_end(far, field.name, nodes[0] == nodes[1], route.span);
                let is_error = diagnostic.is_error();
                let failed = fields.ev.report(diagnostic);
                if is_error {
                    outcome = Err(failed);
                }
            }
        }
        outcome
    }

    /// Refuses `stays` where loads do not stay in one place, and then leave.
    fn check_stay(&self, fields: &mut Fields, target: ElementId) -> Result<(), ErrorReported> {
        let kind = fields.ev.kind_of(fields.ev.element_entity(target));
        let kind = kind.ok_or(ErrorReported)?;
        if Kinds::STATIONS.and(Kind::Buffer).has(kind) {
            return Ok(());
        }
        let message = format!(
            "a vehicle can stay with a load at a station or a buffer, but `{}` is {}",
            self.elements[target.index()].name,
            kind.with_article()
        );
        let help = "write `stays` only on the arrow that leads to the work";
        Err(fields.refuse(STAYS, message, help))
    }

    /// The end of a route at an element, where no node is named. `field` is what the help offers.
    fn own_end(
        &mut self,
        fields: &mut Fields,
        element: ElementId,
        field: &str,
        is_for_crane: bool,
    ) -> Result<Terminal, ErrorReported> {
        if self.has_stand_ins {
            return Err(ErrorReported);
        }
        if let Some(rack) = self.elements[element.index()].rack() {
            return self.end_at_slots(fields, element, rack, is_for_crane);
        }
        let Some(at) = self.elements[element.index()].at else {
            let name = &self.elements[element.index()].name;
            let message = if is_for_crane {
                format!("the crane does not know where `{name}` is")
            } else {
                format!("the vehicles do not know at which node `{name}` is")
            };
            let help = format!(
                "give `{name}` an `at`, or name the node on the route, as in `{field}: dock`"
            );
            let error = Diagnostic::error(Code::Place, message).label(fields.span(BY), "");
            return Err(fields.ev.report(error.help(help)));
        };
        if is_for_crane {
            return Ok(Terminal::Element);
        }
        if let Some(&node) = self.nearest.get(&element) {
            return Ok(Terminal::Node(node));
        }
        let network = self
            .network
            .get_or_insert_with(|| Network::new(self.elements));
        let node = network.nearest(&at).ok_or(ErrorReported)?;
        self.nearest.insert(element, node);
        Ok(Terminal::Node(node))
    }

    /// The end of a route at the slots of a rack.
    fn end_at_slots(
        &mut self,
        fields: &mut Fields,
        id: ElementId,
        rack: &ir::Rack,
        is_for_crane: bool,
    ) -> Result<Terminal, ErrorReported> {
        if is_for_crane {
            return Ok(Terminal::Slot {
                nearest: Arc::default(),
                among: Arc::default(),
            });
        }
        if let Some(known) = self.near_slots.get(&id) {
            return Ok(known.clone());
        }
        let network = self
            .network
            .get_or_insert_with(|| Network::new(self.elements));
        let steps = rack.slots.len() * (1 + network.nodes.len().isqrt() / 8);
        fields.ev.spend(steps, fields.span(BY))?;
        let nearest = network.nearest_to_each(rack.slots.iter().map(|slot| slot.at));
        let among: IndexSet<_> = nearest.iter().copied().collect();
        let terminal = Terminal::Slot {
            nearest: nearest.into(),
            among: among.into_iter().collect(),
        };
        self.near_slots.insert(id, terminal.clone());
        Ok(terminal)
    }
}

/// All values that a formula may give, if it only chooses among values that are known before the
/// run.
fn possible_values(formula: &Expr) -> Option<Vec<&ir::Value>> {
    match formula {
        Expr::Constant(value) => Some(vec![value]),
        Expr::Let { body, .. } => possible_values(body),
        Expr::If {
            then, otherwise, ..
        } => Some([possible_values(then)?, possible_values(otherwise)?].concat()),
        Expr::Call {
            function: Function::List(ListFunction::Index),
            arguments,
            ..
        }
        | Expr::Draw {
            distribution: Distribution::Choice,
            parameters: arguments,
            ..
        } => possible_members(arguments.first()?),
        Expr::Steps(steps) => Some(steps.values.iter().collect()),
        Expr::Lookup { index, default, .. } => {
            let mut values: Vec<_> = index.rows.values().collect();
            if let Some(default) = default {
                values.extend(possible_values(default)?);
            }
            Some(values)
        }
        Expr::Field { of, name } => {
            let records = possible_values(of)?.into_iter();
            records.map(|record| record.field(name)).collect()
        }
        _ => None,
    }
}

/// The same for the members of the list that a formula gives.
fn possible_members(list: &Expr) -> Option<Vec<&ir::Value>> {
    let mut values = Vec::new();
    if let Expr::List(members) = list {
        for member in members {
            values.extend(possible_values(member)?);
        }
        return Some(values);
    }
    for list in possible_values(list)? {
        let ir::Value::List(members) = list else {
            return None;
        };
        values.extend(members.iter());
    }
    Some(values)
}
