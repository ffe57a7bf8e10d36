//! What can be said of a formula before the run.

use std::collections::HashSet;
use std::sync::Arc;

use diorama_ir::{
    AttributeId, Distribution, Expr, Formula, Function, LoadId, LoadTypeId, LocalId, Math, Model,
    Operator, Property, Record, Statement, Value,
};
use indexmap::IndexMap;

/// Past this many outcomes, only their mean is kept.
const MAX_OUTCOMES: usize = 256;

#[derive(Clone, Debug)]
pub enum Estimate {
    /// Every value that it can take, with its chance.
    Among(Vec<(Value, f64)>),
    Mean(f64),
}

impl Estimate {
    pub fn certain(value: Value) -> Estimate {
        Estimate::Among(vec![(value, 1.0)])
    }

    pub fn outcomes(&self) -> Option<&[(Value, f64)]> {
        match self {
            Estimate::Among(outcomes) => Some(outcomes),
            Estimate::Mean(_) => None,
        }
    }

    pub fn only(&self) -> Option<&Value> {
        match self.outcomes()? {
            [(value, _)] => Some(value),
            _ => None,
        }
    }

    pub fn mean(&self) -> Option<f64> {
        match self {
            Estimate::Among(outcomes) => outcomes
                .iter()
                .map(|(value, chance)| Some(value.number()? * chance))
                .sum(),
            Estimate::Mean(mean) => Some(*mean),
        }
    }

    /// One of several estimates, each with a weight.
    fn mixed(parts: Vec<(Estimate, f64)>) -> Option<Estimate> {
        let total: f64 = parts.iter().map(|(_, weight)| weight).sum();
        let mean = || {
            parts
                .iter()
                .map(|(part, weight)| Some(part.mean()? * weight / total))
                .sum::<Option<f64>>()
        };
        let mut merged = IndexMap::new();
        for (part, weight) in parts.iter().filter(|(_, weight)| *weight > 0.0) {
            let Some(outcomes) = part.outcomes().filter(|_| merged.len() <= MAX_OUTCOMES) else {
                return mean().map(Estimate::Mean);
            };
            for (value, chance) in outcomes {
                *merged.entry(value.clone()).or_insert(0.0) += chance * weight / total;
            }
        }
        (total > 0.0).then(|| Estimate::Among(merged.into_iter().collect()))
    }
}

/// What is known of a group of like loads.
#[derive(Clone, Debug)]
pub struct Profile {
    pub load_type: LoadTypeId,
    /// All that these loads have from their creation.
    pub attributes: Vec<(AttributeId, Option<Estimate>)>,
}

impl Profile {
    pub fn attribute(&self, wanted: AttributeId) -> Option<&Option<Estimate>> {
        self.attributes
            .iter()
            .find(|(attribute, _)| *attribute == wanted)
            .map(|(_, estimate)| estimate)
    }
}

/// Works formulas out as far as that is possible. A [`LoadId`] stands for a profile here.
pub struct Estimator<'m> {
    model: &'m Model,
    profiles: Vec<Profile>,
    locals: Vec<Option<Estimate>>,
    /// Some rule assigns to these, so their first value says nothing.
    assigned: HashSet<AttributeId>,
    steps_left: usize,
}

impl<'m> Estimator<'m> {
    pub fn new(model: &'m Model) -> Estimator<'m> {
        let mut assigned = HashSet::new();
        let mut statements: Vec<_> = model.rules.iter().flat_map(|rule| &rule.body).collect();
        while let Some(statement) = statements.pop() {
            match statement {
                Statement::SetAttribute(attribute, _) => assigned.extend([*attribute]),
                Statement::If {
                    then, otherwise, ..
                } => statements.extend(then.iter().chain(otherwise)),
                Statement::Let(..) | Statement::SetVar(..) => {}
            }
        }
        let steps_left =
            2_000_000 + 50 * (model.elements.len() + model.routes.len() + model.rules.len());
        Estimator {
            model,
            profiles: Vec::new(),
            locals: vec![None; model.locals as usize],
            assigned,
            steps_left,
        }
    }

    /// Counts work against an allowance in proportion to the model. When that is used up, nothing more is known.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        (self.steps_left > 0).then_some(())
    }

    pub fn add(&mut self, profile: Profile) -> LoadId {
        self.profiles.push(profile);
        LoadId(self.profiles.len() as u32 - 1)
    }

    pub fn profile(&self, load: LoadId) -> &Profile {
        &self.profiles[load.index()]
    }

    /// The loads of this type, whose `given` attributes come from a table.
    pub fn add_new(&mut self, load_type: LoadTypeId, given: &[AttributeId]) -> LoadId {
        let load = self.add(Profile {
            load_type,
            attributes: given.iter().map(|given| (*given, None)).collect(),
        });
        for (attribute, formula) in &self.model.load_types[load_type.index()].attributes {
            let estimate = self.first_value(*attribute, formula, load);
            self.profiles[load.index()]
                .attributes
                .push((*attribute, estimate));
        }
        load
    }

    /// What an attribute is drawn as, if it stays so.
    pub fn first_value(
        &mut self,
        attribute: AttributeId,
        formula: &Formula,
        load: LoadId,
    ) -> Option<Estimate> {
        if self.assigned.contains(&attribute) {
            None
        } else {
            self.estimate(&formula.node, Some(load))
        }
    }

    pub fn bind(&mut self, local: LocalId, estimate: Option<Estimate>) {
        self.locals[local.index()] = estimate;
    }

    pub fn mean(&mut self, formula: &Formula, load: Option<LoadId>) -> Option<f64> {
        self.estimate(&formula.node, load)?
            .mean()
            .filter(|mean| mean.is_finite())
    }

    /// What a condition always gives for these loads.
    pub fn verdict(&mut self, condition: &Expr, load: Option<LoadId>) -> Option<bool> {
        self.estimate(condition, load)?.only().map(Value::is_true)
    }

    pub fn estimate(&mut self, node: &Expr, load: Option<LoadId>) -> Option<Estimate> {
        self.spend(1)?;
        match node {
            Expr::Constant(value) => Some(Estimate::certain(value.clone())),
            Expr::Load => load.map(|load| Estimate::certain(Value::Load(load))),
            Expr::Local(local) => self.locals[local.index()].clone(),
            Expr::Let { local, value, body } => self.with_local(*local, value, body, load),
            Expr::Operate {
                operator,
                left,
                right,
                ..
            } => self.operate(*operator, left, right, load),
            Expr::Call {
                function,
                arguments,
                ..
            } => self.call(*function, arguments, load),
            Expr::If {
                condition,
                then,
                otherwise,
            } => self.branch(condition, then, otherwise, load),
            Expr::List(items) => self.derive(items, load, |items| Some(Value::List(items.into()))),
            Expr::Record { names, values } => self.derive(values, load, |values| {
                Some(Value::Record(Arc::new(Record {
                    names: names.clone(),
                    values: values.to_vec(),
                })))
            }),
            Expr::Field { of, name } => self.derive(std::slice::from_ref(of), load, |of| {
                of[0].field(name).cloned()
            }),
            Expr::Lookup {
                index,
                keys,
                default,
                ..
            } => {
                let default = default
                    .as_ref()
                    .and_then(|default| self.estimate(default, load)?.only().cloned());
                self.derive(keys, load, |keys| {
                    index
                        .rows
                        .get(&keys.iter().map(Value::as_key).collect::<Vec<_>>())
                        .or(default.as_ref())
                        .cloned()
                })
            }
            Expr::Draw {
                distribution,
                parameters,
                ..
            } => self.draw(*distribution, parameters, load),
            Expr::OfLoad {
                load: of, property, ..
            } => self.property(of, *property, load),
            _ => None,
        }
    }

    fn with_local(
        &mut self,
        local: LocalId,
        value: &Expr,
        body: &Expr,
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        let value = self.estimate(value, load);
        let cases = match value {
            Some(Estimate::Among(all)) => all
                .into_iter()
                .map(|(x, chance)| (Some(Estimate::certain(x)), chance))
                .collect(),
            other => vec![(other, 1.0)],
        };
        let parts = cases.into_iter().map(|(case, chance)| {
            self.bind(local, case);
            Some((self.estimate(body, load)?, chance))
        });
        Estimate::mixed(parts.collect::<Option<_>>()?)
    }

    fn operate(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        let sides = [self.estimate(left, load)?, self.estimate(right, load)?];
        self.combine(&sides, |sides| operator.apply(&sides[0], &sides[1]).ok())
            .or_else(|| {
                let left = sides[0].mean()?;
                let right = sides[1].mean()?;
                Some(Estimate::Mean(match operator {
                    Operator::Add => left + right,
                    Operator::Subtract => left - right,
                    Operator::Multiply => left * right,
                    Operator::Divide if sides[1].only().is_some() => left / right,
                    _ => return None,
                }))
            })
    }

    fn call(
        &mut self,
        function: Function,
        arguments: &[Arc<Expr>],
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        let arguments = self.all(arguments, load)?;
        self.combine(&arguments, |arguments| function.apply(arguments).ok())
            .or_else(|| {
                let is_linear = matches!(function, Function::Math(Math::Negate | Math::Scale));
                let means: Vec<_> = arguments
                    .iter()
                    .map(|part| part.mean().map(Value::Number))
                    .collect::<Option<_>>()?;
                function
                    .apply(&means)
                    .ok()
                    .filter(|_| is_linear)?
                    .number()
                    .map(Estimate::Mean)
            })
    }

    fn branch(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        let Some(Estimate::Among(verdicts)) = self.estimate(condition, load) else {
            let then = self.estimate(then, load)?;
            let otherwise = self.estimate(otherwise, load)?;
            return (then.only()? == otherwise.only()?).then_some(then);
        };
        let parts = verdicts.into_iter().map(|(verdict, chance)| {
            Some((
                self.estimate(if verdict.is_true() { then } else { otherwise }, load)?,
                chance,
            ))
        });
        Estimate::mixed(parts.collect::<Option<_>>()?)
    }

    fn draw(
        &mut self,
        distribution: Distribution,
        parameters: &[Arc<Expr>],
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        use Distribution::*;
        let parameters = self.all(parameters, load)?;
        let weighted = |values: Vec<Value>, weights: Vec<f64>| {
            Estimate::mixed(
                values
                    .into_iter()
                    .map(Estimate::certain)
                    .zip(weights)
                    .collect(),
            )
        };
        if distribution == Choice {
            let Value::List(values) = parameters.first()?.only()? else {
                return None;
            };
            self.spend(values.len())?;
            let weights = match parameters.get(1).map(Estimate::only) {
                None => vec![1.0; values.len()],
                Some(Some(Value::List(weights))) => {
                    weights.iter().map(Value::number).collect::<Option<_>>()?
                }
                Some(_) => return None,
            };
            return weighted(values.to_vec(), weights);
        }
        let are_certain = parameters
            .iter()
            .all(|parameter| parameter.only().is_some());
        let means: Vec<_> = parameters
            .iter()
            .map(Estimate::mean)
            .collect::<Option<_>>()?;
        match (distribution, &means[..]) {
            (Chance, &[p]) => weighted(
                vec![Value::Bool(true), Value::Bool(false)],
                vec![p, 1.0 - p],
            ),
            (UniformInt, &[min, max]) if are_certain && max - min < MAX_OUTCOMES as f64 => {
                let count = (max - min + 1.0) as usize;
                self.spend(count)?;
                weighted(
                    (0..count)
                        .map(|step| Value::Number(min + step as f64))
                        .collect(),
                    vec![1.0; count],
                )
            }
            // The other means are linear in their parameters.
            (Weibull, _) if !are_certain => None,
            _ => distribution.mean(&means).map(Estimate::Mean),
        }
    }

    fn property(
        &mut self,
        of: &Expr,
        property: Property,
        load: Option<LoadId>,
    ) -> Option<Estimate> {
        let Value::Load(of) = *self.estimate(of, load)?.only()? else {
            return None;
        };
        let profile = self.profile(of);
        let load_type = &self.model.load_types[profile.load_type.index()];
        Some(Estimate::certain(match property {
            Property::Attribute(attribute) => return profile.attribute(attribute)?.clone(),
            Property::Is(asked) => Value::Bool(asked == profile.load_type),
            Property::Type => Value::LoadType(profile.load_type),
            Property::Length => Value::Number(load_type.length.metres()),
            Property::Width => Value::Number(load_type.width),
            Property::Height => Value::Number(load_type.height),
            Property::Mass => Value::Number(load_type.mass),
            Property::Id | Property::Created | Property::Age | Property::Contents => return None,
        }))
    }

    fn all(&mut self, nodes: &[Arc<Expr>], load: Option<LoadId>) -> Option<Vec<Estimate>> {
        nodes.iter().map(|node| self.estimate(node, load)).collect()
    }

    fn derive(
        &mut self,
        nodes: &[Arc<Expr>],
        load: Option<LoadId>,
        result: impl Fn(&[Value]) -> Option<Value>,
    ) -> Option<Estimate> {
        let parts = self.all(nodes, load)?;
        self.combine(&parts, result)
    }

    /// The result of every combination of the parts' outcomes, which are taken to be independent.
    fn combine(
        &mut self,
        parts: &[Estimate],
        result: impl Fn(&[Value]) -> Option<Value>,
    ) -> Option<Estimate> {
        let parts: Vec<_> = parts
            .iter()
            .map(Estimate::outcomes)
            .collect::<Option<_>>()?;
        let count = parts.iter().try_fold(1, |count, part| {
            Some(count * part.len()).filter(|n| *n <= MAX_OUTCOMES)
        })?;
        self.spend(count * parts.len())?;
        let combination = |mut number: usize| {
            let mut values = Vec::new();
            let mut chance = 1.0;
            for part in &parts {
                let (value, share) = &part[number % part.len()];
                values.push(value.clone());
                chance *= share;
                number /= part.len();
            }
            Some((Estimate::certain(result(&values)?), chance))
        };
        Estimate::mixed((0..count).map(combination).collect::<Option<_>>()?)
    }
}
