//! Traverses expression trees, to tell what a formula reads without evaluating it.

use std::sync::Arc;

use crate::{AttributeId, Expr, Property, Steps, Value, VarRef};

impl Expr {
    /// The expressions directly inside it.
    pub fn parts(&self) -> Vec<&Expr> {
        let parts: Vec<&Arc<Expr>> = match self {
            Expr::Constant(_)
            | Expr::Local(_)
            | Expr::Now
            | Expr::Steps(_)
            | Expr::Load
            | Expr::Previous
            | Expr::Server
            | Expr::Var(VarRef::One(_))
            | Expr::Results(None)
            | Expr::Placed(_)
            | Expr::Probe(_)
            | Expr::Reading(_)
            | Expr::Own(_) => Vec::new(),
            Expr::Field { of: part, .. }
            | Expr::OfLoad { load: part, .. }
            | Expr::Var(VarRef::Chosen { position: part, .. })
            | Expr::Live { element: part, .. }
            | Expr::Results(Some(part))
            | Expr::Report { formula: part, .. } => vec![part],
            Expr::Let { value, body, .. } => vec![value, body],
            Expr::Operate { left, right, .. } => vec![left, right],
            Expr::If {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            Expr::Call {
                arguments: parts, ..
            }
            | Expr::List(parts)
            | Expr::Record { values: parts, .. }
            | Expr::Draw {
                parameters: parts, ..
            } => parts.iter().collect(),
            Expr::OfKey { counts, key } => vec![counts, key],
            Expr::TripTime { ends, .. } => ends.iter().collect(),
            Expr::Each {
                over, filter, body, ..
            } => [over].into_iter().chain(filter).chain([body]).collect(),
            Expr::Lookup { keys, default, .. } => keys.iter().chain(default).collect(),
            Expr::Elapsed { since, limit, .. } => since.iter().chain([limit]).collect(),
        };
        parts.into_iter().map(|part| &**part).collect()
    }

    /// Whether it or an expression inside it passes a test.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// Itself and all the expressions inside it, depth first.
    pub fn all(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let expr = pending.pop()?;
            pending.extend(expr.parts());
            Some(expr)
        })
    }

    /// The `steps` that it reads.
    pub fn steps(&self) -> impl Iterator<Item = &Steps> {
        self.all().filter_map(|expr| match expr {
            Expr::Steps(steps) => Some(&**steps),
            _ => None,
        })
    }

    /// The attributes that it may read from the load at hand.
    pub fn attributes_read(&self) -> impl Iterator<Item = AttributeId> {
        self.all().filter_map(|expr| match expr {
            Expr::OfLoad {
                load,
                property: Property::Attribute(id),
                ..
            } if matches!(**load, Expr::Load) => Some(*id),
            _ => None,
        })
    }

    /// Whether this node itself reads the clock or the state of the flow.
    pub fn reads_run(&self) -> bool {
        matches!(
            self,
            Expr::Now | Expr::Elapsed { .. } | Expr::Steps(_) | Expr::Var(_) | Expr::Live { .. }
        )
    }

    /// Whether this node itself may give another value for a load that has not changed: it draws,
    /// or reads the clock, a server, the flow or the scene.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn varies_for_a_load(&self) -> bool {
        match self {
            Expr::OfLoad { property, .. } => matches!(property, Property::Age),
            Expr::Constant(_)
            | Expr::Local(_)
            | Expr::Let { .. }
            | Expr::Operate { .. }
            | Expr::Call { .. }
            | Expr::If { .. }
            | Expr::List(_)
            | Expr::Record { .. }
            | Expr::Field { .. }
            | Expr::Each { .. }
            | Expr::Lookup { .. }
            | Expr::TripTime { .. }
            | Expr::OfKey { .. }
            | Expr::Load => false,
            Expr::Draw { .. }
            | Expr::Now
            | Expr::Elapsed { .. }
            | Expr::Steps(_)
            | Expr::Previous
            | Expr::Server
            | Expr::Var(_)
            | Expr::Live { .. }
            | Expr::Placed(_)
            | Expr::Reading(_)
            | Expr::Own(_)
            | Expr::Probe(_)
            | Expr::Results(_)
            | Expr::Report { .. } => true,
        }
    }

    /// Whether nothing but the load at hand decides its value.
    pub fn depends_on_load_alone(&self) -> bool {
        !self.any(&Expr::varies_for_a_load)
    }

    /// Whether it is the same expression, perhaps written elsewhere. It says no to separate copies
    /// of the rarer nodes.
    pub fn is_same(&self, other: &Expr) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        let is_same_node = match (self, other) {
            // Text would tell 0 from −0.
            (Expr::Constant(Value::Number(a)), Expr::Constant(Value::Number(b))) => {
                a.to_bits() == b.to_bits()
            }
            (Expr::Constant(a), Expr::Constant(b)) => a == b,
            (Expr::Load, Expr::Load)
            | (Expr::Now, Expr::Now)
            | (Expr::Previous, Expr::Previous)
            | (Expr::Server, Expr::Server)
            | (Expr::If { .. }, Expr::If { .. }) => true,
            (Expr::Var(VarRef::One(a)), Expr::Var(VarRef::One(b))) => a == b,
            (
                Expr::Draw {
                    distribution: a, ..
                },
                Expr::Draw {
                    distribution: b, ..
                },
            ) => a == b,
            (Expr::OfLoad { property: a, .. }, Expr::OfLoad { property: b, .. }) => a == b,
            (Expr::Operate { operator: a, .. }, Expr::Operate { operator: b, .. }) => a == b,
            (Expr::Call { function: a, .. }, Expr::Call { function: b, .. }) => a == b,
            (Expr::Field { name: a, .. }, Expr::Field { name: b, .. }) => a == b,
            (Expr::Lookup { index: a, .. }, Expr::Lookup { index: b, .. }) => Arc::ptr_eq(a, b),
            _ => false,
        };
        is_same_node && {
            let (own, others) = (self.parts(), other.parts());
            own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.is_same(b))
        }
    }

    /// Whether this node itself reads a thing of the scene, other than `self`.
    pub fn reads_thing(&self) -> bool {
        matches!(self, Expr::Placed(_) | Expr::Reading(_))
    }
}
