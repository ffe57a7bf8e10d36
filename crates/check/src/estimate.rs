//! Estimates what a formula can give before the run, by abstract interpretation over discrete
//! distributions.

use std::sync::Arc;

use diorama_ir::{
    AttributeId, Distribution, Expr, Formula, Function, LoadId, LoadTypeId, LocalId, Math, Model,
    Operator, Property, Record, Statement, Time, Value,
};
use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// The most outcomes that are told apart. Past this, only their mean is kept.
const MAX_OUTCOMES: usize = 256;

/// What is known of a value. Where nothing is, there is no estimate.
#[derive(Clone, Debug)]
pub enum Estimate {
    /// Every value that it can take, with its chance.
    Among(Vec<(Value, f64)>),
    /// Only its mean.
    Mean(f64),
}

impl Estimate {
    pub fn certain(value: Value) -> Estimate {
        Estimate::Among(vec![(value, 1.0)])
    }

    /// The values and their chances, if they are known.
    pub fn outcomes(&self) -> Option<&[(Value, f64)]> {
        match self {
            Estimate::Among(outcomes) => Some(outcomes),
            Estimate::Mean(_) => None,
        }
    }

    /// The value, if just one is possible.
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

    /// The mixture of several estimates, each with a weight.
    fn mixed(parts: Vec<(Estimate, f64)>) -> Option<Estimate> {
        let total: f64 = parts.iter().map(|(_, weight)| weight).sum();
        let mean = || {
            parts
                .iter()
                .map(|(part, weight)| Some(part.mean()? * weight / total))
                .sum::<Option<f64>>()
        };
        let mut merged = IndexMap::<_, _, RandomState>::default();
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
    /// All the attributes that these loads have from their creation.
    pub attributes: Vec<(AttributeId, Option<Estimate>)>,
}

impl Profile {
    /// What is known of an attribute. The outer `None` says that the loads lack it.
    pub fn attribute(&self, wanted: AttributeId) -> Option<&Option<Estimate>> {
        self.attributes
            .iter()
            .find(|(attribute, _)| *attribute == wanted)
            .map(|(_, estimate)| estimate)
    }
}

/// An evaluator of formulas as far as that is possible without a run. A [`LoadId`] stands for a
/// profile here.
pub struct Estimator<'m> {
    model: &'m Model,
    profiles: Vec<Profile>,
    locals: Vec<Option<Estimate>>,
    /// The attributes that some rule assigns to, so that their first value says nothing.
    assigned: HashSet<AttributeId>,
    /// The steps of work that are left.
    budget: usize,
    /// The number that `server` stands for. With none, it is unknown.
    pub server: Option<u32>,
    /// The moment at which `steps` are read. With none, they are unknown.
    pub moment: Option<Time>,
}

impl<'m> Estimator<'m> {
    pub fn new(model: &'m Model) -> Estimator<'m> {
        let mut assigned = HashSet::default();
        let mut statements: Vec<_> = model.rules.iter().flat_map(|rule| &rule.body).collect();
        while let Some(statement) = statements.pop() {
            match statement {
                Statement::SetAttribute(attribute, _) => {
                    assigned.insert(*attribute);
                }
                Statement::If {
                    then, otherwise, ..
                } => statements.extend(then.iter().chain(otherwise)),
                Statement::Let(..) | Statement::SetVar(..) => {}
            }
        }
        let size = model.elements.len() + model.routes.len() + model.rules.len();
        let budget = 2_000_000 + 50 * size;
        Estimator {
            model,
            profiles: Vec::new(),
            locals: vec![None; model.locals as usize],
            assigned,
            budget,
            server: None,
            moment: None,
        }
    }

    /// Counts work against a budget in proportion to the model. When that is used up, this gives
    /// `None`, and nothing more is known.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(steps);
        (self.budget > 0).then_some(())
    }

    pub fn add(&mut self, profile: Profile) -> LoadId {
        self.profiles.push(profile);
        LoadId(self.profiles.len() as u32 - 1)
    }

    pub fn profile(&self, load: LoadId) -> &Profile {
        &self.profiles[load.index()]
    }

    /// Whether no group of loads lacks an attribute that the model has.
    pub fn all_have_every_attribute(&self) -> bool {
        let attributes = (0..self.model.attributes.len() as u32).map(AttributeId);
        self.profiles.iter().all(|profile| {
            let own: HashSet<_> = profile.attributes.iter().map(|(id, _)| *id).collect();
            attributes.clone().all(|attribute| own.contains(&attribute))
        })
    }

    /// Adds the profile of new loads of a type, whose `given` attributes come from their source.
    pub fn add_created(&mut self, load_type: LoadTypeId, given: &[AttributeId]) -> LoadId {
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

    /// The mean of a formula, if it is known and finite.
    pub fn mean(&mut self, formula: &Formula, load: Option<LoadId>) -> Option<f64> {
        self.estimate(&formula.node, load)?
            .mean()
            .filter(|mean| mean.is_finite())
    }

    /// The value of a formula, if it is always the same for these loads.
    pub fn value(&mut self, formula: &Formula, load: Option<LoadId>) -> Option<Value> {
        self.estimate(&formula.node, load)?.only().cloned()
    }

    /// What a condition always gives for these loads.
    pub fn verdict(&mut self, condition: &Expr, load: Option<LoadId>) -> Option<bool> {
        self.estimate(condition, load)?.only().map(Value::is_true)
    }

    /// What is known of an expression, with `load` as the load at hand.
    pub fn estimate(&mut self, expr: &Expr, load: Option<LoadId>) -> Option<Estimate> {
        self.spend(1)?;
        match expr {
            Expr::Constant(value) => Some(Estimate::certain(value.clone())),
            Expr::Load => load.map(|load| Estimate::certain(Value::Load(load))),
            Expr::Server => Some(Estimate::certain(Value::Number(self.server?.into()))),
            Expr::Steps(steps) => Some(Estimate::certain(steps.at(self.moment?).0.clone())),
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
                    let keys: Vec<_> = keys.iter().map(Value::as_key).collect();
                    index.rows.get(&keys).or(default.as_ref()).cloned()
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

    /// Estimates a `let`. Each outcome of the value is followed on its own, since all uses of the
    /// local agree.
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
        let exact = self.combine(&sides, |sides| operator.apply(&sides[0], &sides[1]).ok());
        // Failing that, the mean follows where the operator is linear in each side.
        exact.or_else(|| {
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
        let arguments = self.estimate_all(arguments, load)?;
        let exact = self.combine(&arguments, |arguments| function.apply(arguments).ok());
        let is_linear = matches!(function, Function::Math(Math::Negate | Math::Scale));
        if exact.is_some() || !is_linear {
            return exact;
        }
        let means: Vec<_> = arguments
            .iter()
            .map(|part| part.mean().map(Value::Number))
            .collect::<Option<_>>()?;
        function.apply(&means).ok()?.number().map(Estimate::Mean)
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
            let taken = if verdict.is_true() { then } else { otherwise };
            Some((self.estimate(taken, load)?, chance))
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
        let parameters = self.estimate_all(parameters, load)?;
        let weighted = |values: Vec<Value>, weights: Vec<f64>| {
            let outcomes = values.into_iter().map(Estimate::certain);
            Estimate::mixed(outcomes.zip(weights).collect())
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
                let values = (0..count).map(|step| Value::Number(min + step as f64));
                weighted(values.collect(), vec![1.0; count])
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

    fn estimate_all(&mut self, exprs: &[Arc<Expr>], load: Option<LoadId>) -> Option<Vec<Estimate>> {
        exprs.iter().map(|expr| self.estimate(expr, load)).collect()
    }

    /// Estimates the expressions, and then a function of their values.
    fn derive(
        &mut self,
        exprs: &[Arc<Expr>],
        load: Option<LoadId>,
        result: impl Fn(&[Value]) -> Option<Value>,
    ) -> Option<Estimate> {
        let parts = self.estimate_all(exprs, load)?;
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
        // A combination is numbered in mixed radix, with one digit for each part.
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
