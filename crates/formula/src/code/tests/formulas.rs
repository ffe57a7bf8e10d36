//! Random expression trees. They are mostly well typed, so that most have a value.

use std::sync::Arc;

use diorama_base::source::Span;
use diorama_ir::{
    AttributeId, Distribution, Expr, Function, Index, ListFunction, LoadTypeId, LocalId, Math,
    Operator, Property, State, Steps, Time, Value, VarId, VarRef,
};

use super::values::{Dice, FIELDS, TYPES, Type};

/// A kind of node, or a usual combination of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Constant,
    Attribute,
    Property,
    Local,
    Var,
    Previous,
    Clock,
    Live,
    Arithmetic,
    Ordering,
    Equality,
    Math,
    Not,
    Has,
    If,
    Let,
    Field,
    Member,
    VarMember,
    Len,
    Lookup,
    Draw,
    Chance,
    EvenChoice,
    WeightedChoice,
    /// An `if` or a sum with a part that only the interpreter knows.
    Interpreted,
}

const NUMBERS: &[Type] = &[Type::Number, Type::Count];
const SCALARS: &[Type] = TYPES.split_at(Type::Row as usize).0;

/// Each form, with the types that it can give. The leaves come first.
pub const FORMS: &[(Form, &[Type])] = &[
    (Form::Constant, &TYPES),
    (Form::Attribute, &TYPES),
    (Form::Property, &[Type::Number, Type::Truth, Type::Product]),
    (Form::Local, SCALARS),
    (Form::Var, SCALARS),
    (Form::Previous, &[Type::Text]),
    (Form::Clock, &[Type::Number]),
    (Form::Live, &[Type::Count, Type::Truth]),
    (Form::Arithmetic, NUMBERS),
    (Form::Ordering, &[Type::Truth]),
    (Form::Equality, &[Type::Truth]),
    (Form::Math, &[Type::Number]),
    (Form::Not, &[Type::Truth]),
    (Form::Has, &[Type::Truth]),
    (Form::If, &TYPES),
    (Form::Let, &TYPES),
    (
        Form::Field,
        &[
            Type::Number,
            Type::Count,
            Type::Truth,
            Type::Text,
            Type::List,
        ],
    ),
    (Form::Member, &TYPES),
    (Form::VarMember, NUMBERS),
    (Form::Len, &[Type::Count]),
    (Form::Lookup, &TYPES),
    (Form::Draw, &[Type::Number]),
    (Form::Chance, &[Type::Truth]),
    (Form::EvenChoice, &TYPES),
    (Form::WeightedChoice, &TYPES),
    (Form::Interpreted, NUMBERS),
];
const LEAF_FORMS: usize = 7;

/// Each function of numbers, with the number of its arguments.
const MATHS: &[(Math, usize)] = &[
    (Math::Negate, 1),
    (Math::Abs, 1),
    (Math::Min, 2),
    (Math::Max, 2),
    (Math::Clamp, 3),
    (Math::Floor, 1),
    (Math::Ceil, 1),
    (Math::Round, 1),
    (Math::Mod, 2),
    (Math::Sqrt, 1),
    (Math::Exp, 1),
    (Math::Ln, 1),
    (Math::Sin, 1),
    (Math::Cos, 1),
    (Math::Tan, 1),
    (Math::Asin, 1),
    (Math::Acos, 1),
    (Math::Atan2, 2),
    (Math::Lerp, 3),
    (Math::Smoothstep, 3),
    (Math::Hermite, 5),
    (Math::Noise, 1),
    (Math::Scale, 3),
];

/// Each distribution of numbers, with sound parameters.
const DISTRIBUTIONS: &[(Distribution, &[f64])] = &[
    (Distribution::Uniform, &[0.5, 3.0]),
    (Distribution::Exponential, &[2.0]),
    (Distribution::Erlang, &[2.0, 3.0]),
    (Distribution::Normal, &[2.0, 1.0]),
    (Distribution::Triangular, &[0.0, 1.0, 4.0]),
    (Distribution::Lognormal, &[2.0, 1.0]),
    (Distribution::Gamma, &[1.0, 2.0]),
    (Distribution::Weibull, &[2.0, 1.5]),
    (Distribution::UniformInt, &[0.0, 3.0]),
];

const ORDERINGS: [Operator; 4] = [
    Operator::Less,
    Operator::LessOrEqual,
    Operator::Greater,
    Operator::GreaterOrEqual,
];

/// Makes the formulas of one model.
pub struct Generator {
    pub dice: Dice,
    /// The number of locals so far. The host binds the first, one for each type.
    pub locals: u32,
    /// The locals of the `let`s and comprehensions around the node in hand.
    bound: Vec<(Type, Arc<Expr>)>,
    /// Nodes that others may share, each with its type and depth.
    shared: Vec<(Type, usize, Arc<Expr>)>,
    /// Each table with the type of its rows, and those of its keys.
    tables: Vec<(Type, Arc<Index>, Vec<Type>)>,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator {
            dice: Dice::new(seed),
            locals: TYPES.len() as u32,
            bound: Vec::new(),
            shared: Vec::new(),
            tables: Vec::new(),
        }
    }

    /// A formula, and the form of its root.
    pub fn formula(&mut self) -> (Form, Arc<Expr>) {
        let (form, types) = self.dice.pick(FORMS);
        let of = self.dice.pick(types);
        let depth = self.dice.below(3);
        (form, self.of_form(form, of, depth))
    }

    /// A part with up to `depth` levels below it.
    fn part(&mut self, of: Type, depth: usize) -> Arc<Expr> {
        let is_ill_typed = self.dice.once_in(50);
        let of = if is_ill_typed {
            self.dice.pick(&TYPES)
        } else {
            of
        };
        if let Some(known) = self.known_part(of, depth) {
            return known;
        }
        let forms = if depth == 0 {
            &FORMS[..LEAF_FORMS]
        } else {
            FORMS
        };
        let fitting = forms.iter().filter(|(_, types)| types.contains(&of));
        let mut forms: Vec<_> = fitting.map(|(form, _)| *form).collect();
        // Code has paths of its own for these operands.
        forms.extend([Form::Attribute, Form::Attribute, Form::Constant]);
        let form = self.dice.pick(&forms);
        let part = self.of_form(form, of, depth.saturating_sub(1));
        if self.bound.is_empty() && self.dice.once_in(3) {
            self.shared.push((of, depth, part.clone()));
        }
        part
    }

    /// At times a local that is in scope, or a node that is used elsewhere too.
    fn known_part(&mut self, of: Type, depth: usize) -> Option<Arc<Expr>> {
        let local = self.bound.iter().rfind(|(bound, _)| *bound == of);
        if let Some((_, local)) = local.filter(|_| !self.dice.once_in(3)) {
            return Some(local.clone());
        }
        let mut shared = self.shared.iter();
        let (.., node) = shared.rfind(|(own, levels, _)| *own == of && *levels <= depth)?;
        self.dice.once_in(5).then(|| node.clone())
    }

    /// A node of this form, whose parts have up to `depth` levels below them.
    fn of_form(&mut self, form: Form, of: Type, depth: usize) -> Arc<Expr> {
        match form {
            Form::Constant => constant(self.dice.value(of)),
            Form::Attribute => attribute(of),
            Form::Property => self.property(of),
            Form::Local => Expr::Local(LocalId(of as u32)).into(),
            Form::Var => var(of),
            Form::Previous => Expr::Previous.into(),
            Form::Clock if self.dice.once_in(2) => Expr::Now.into(),
            Form::Clock => operate(Operator::Subtract, attribute(of), Expr::Now.into()),
            Form::Live => {
                let element = self.part(Type::Element, depth);
                let state = if of == Type::Truth {
                    State::IsDown
                } else {
                    State::Content
                };
                Expr::Live { element, state }.into()
            }
            Form::Arithmetic => {
                use Operator::{Add, Divide, Multiply, Power, Subtract};
                self.operation(&[Add, Subtract, Multiply, Divide, Power], of, depth)
            }
            Form::Ordering => {
                let sides = self.dice.pick(&[Type::Number, Type::Count]);
                self.operation(&ORDERINGS, sides, depth)
            }
            Form::Equality => {
                let sides = self.dice.pick(SCALARS);
                self.operation(&[Operator::Equal, Operator::NotEqual], sides, depth)
            }
            Form::Math => {
                let (math, count) = self.dice.pick(MATHS);
                let arguments = (0..count).map(|_| self.part(of, depth));
                call(Function::Math(math), arguments)
            }
            Form::Not => call(Function::Not, [self.part(of, depth)]),
            Form::Has => {
                let asked = self.dice.pick(&TYPES);
                call(Function::Has, [self.part(asked, depth)])
            }
            Form::If => {
                let condition = self.part(Type::Truth, depth);
                self.branch(condition, of, depth)
            }
            Form::Let => {
                let bound = self.dice.pick(&[of, of, Type::Count, Type::Row]);
                let value = self.part(bound, depth);
                let (local, body) = self.with_local(bound, of, depth + 1);
                Expr::Let { local, value, body }.into()
            }
            Form::Field => {
                let field = FIELDS.iter().find(|(_, own)| *own == of).unwrap();
                let name = field.0.into();
                let of = self.part(Type::Row, depth);
                Expr::Field { of, name }.into()
            }
            Form::Member => {
                let list = self.list(of, depth);
                self.member(list, depth)
            }
            Form::VarMember => self.member(var(Type::List), depth),
            Form::Len => list_call(ListFunction::Len, [self.part(Type::List, depth)]),
            Form::Lookup => self.lookup(of, depth),
            Form::Draw => {
                let (distribution, sound) = self.dice.pick(DISTRIBUTIONS);
                let parameters = sound.iter().map(|usual| self.parameter(*usual, depth));
                draw(distribution, parameters)
            }
            Form::Chance => draw(Distribution::Chance, [self.parameter(0.4, depth)]),
            Form::EvenChoice => draw(Distribution::Choice, [self.list(of, depth)]),
            Form::WeightedChoice if self.dice.once_in(3) => {
                let lists = [self.list(of, depth), self.part(Type::List, depth)];
                draw(Distribution::Choice, lists)
            }
            Form::WeightedChoice => {
                let values = (0..4).map(|_| self.dice.value(of)).collect();
                let weights = self.dice.list_of(Type::Number);
                draw(
                    Distribution::Choice,
                    [Value::List(values), weights].map(constant),
                )
            }
            Form::Interpreted if self.dice.once_in(3) => {
                let condition = self.interpreted_condition(depth);
                self.branch(condition, of, depth)
            }
            Form::Interpreted => {
                let first = self.part(of, depth);
                operate(Operator::Add, first, self.interpreted_number(depth))
            }
        }
    }

    fn property(&mut self, of: Type) -> Arc<Expr> {
        use Property::{Age, Created, Id, Is, Length};
        let property = match of {
            Type::Truth => Is(LoadTypeId(self.dice.below(2) as u32)),
            Type::Product => Property::Type,
            _ => self.dice.pick(&[Id, Age, Created, Length]),
        };
        of_load(Expr::Load.into(), property)
    }

    fn operation(&mut self, operators: &[Operator], sides: Type, depth: usize) -> Arc<Expr> {
        let operator = self.dice.pick(operators);
        operate(operator, self.part(sides, depth), self.part(sides, depth))
    }

    fn branch(&mut self, condition: Arc<Expr>, of: Type, depth: usize) -> Arc<Expr> {
        Arc::new(Expr::If {
            condition,
            then: self.part(of, depth),
            otherwise: self.part(of, depth),
        })
    }

    /// A new local of the type `bound`, and a part that may read it.
    fn with_local(&mut self, bound: Type, of: Type, depth: usize) -> (LocalId, Arc<Expr>) {
        let local = LocalId(self.locals);
        self.locals += 1;
        self.bound.push((bound, Expr::Local(local).into()));
        let body = self.part(of, depth);
        self.bound.pop();
        (local, body)
    }

    fn list(&mut self, members: Type, depth: usize) -> Arc<Expr> {
        if matches!(members, Type::Number | Type::Count) {
            self.part(Type::List, depth)
        } else {
            constant(self.dice.list_of(members))
        }
    }

    fn member(&mut self, list: Arc<Expr>, depth: usize) -> Arc<Expr> {
        list_call(ListFunction::Index, [list, self.part(Type::Count, depth)])
    }

    fn lookup(&mut self, of: Type, depth: usize) -> Arc<Expr> {
        let known = self.tables.iter().position(|(rows, ..)| *rows == of);
        let place = known.unwrap_or_else(|| {
            let (index, keys) = self.dice.table(of);
            self.tables.push((of, index, keys));
            self.tables.len() - 1
        });
        let (_, index, types) = self.tables[place].clone();
        // Lookups by the attributes alone are remembered, also where they are written twice.
        let keys = if self.dice.once_in(2) {
            types.into_iter().map(attribute).collect()
        } else {
            types.into_iter().map(|key| self.part(key, depth)).collect()
        };
        Arc::new(Expr::Lookup {
            index,
            keys,
            default: (!self.dice.once_in(3)).then(|| self.part(of, depth)),
            span: Span::default(),
        })
    }

    fn parameter(&mut self, usual: f64, depth: usize) -> Arc<Expr> {
        if self.dice.once_in(3) {
            self.part(Type::Number, depth)
        } else {
            number(usual)
        }
    }

    fn interpreted_condition(&mut self, depth: usize) -> Arc<Expr> {
        match self.dice.below(3) {
            0 => Arc::new(Expr::Elapsed {
                since: self.dice.once_in(2).then(|| self.part(Type::Number, depth)),
                operator: self.dice.pick(&ORDERINGS),
                limit: self.part(Type::Number, depth),
            }),
            1 => self.steps(Type::Truth),
            _ => {
                let sides = [
                    self.part(Type::Number, depth),
                    self.part(Type::Number, depth),
                ];
                call(Function::Within, sides.into_iter().chain([number(1.0)]))
            }
        }
    }

    fn interpreted_number(&mut self, depth: usize) -> Arc<Expr> {
        let sum = |list| list_call(ListFunction::Sum, [list, number(0.0)]);
        match self.dice.below(8) {
            0 => self.steps(Type::Number),
            1 => {
                let over = self.part(Type::List, depth);
                let filter = self.dice.once_in(2).then(|| self.part(Type::Truth, depth));
                let (local, body) = self.with_local(Type::Count, Type::Number, depth);
                sum(Arc::new(Expr::Each {
                    local,
                    over,
                    filter,
                    body,
                    span: Span::default(),
                }))
            }
            2 => {
                let texts = vec![self.part(Type::Text, depth), self.part(Type::Text, depth)];
                let unique = list_call(ListFunction::Unique, [Expr::List(texts).into()]);
                list_call(ListFunction::Len, [unique])
            }
            3 => Arc::new(Expr::Var(VarRef::Chosen {
                among: [0, 1, 1, 0].map(VarId).into(),
                position: self.part(Type::Count, depth),
            })),
            4 => call(
                Function::Math(Math::Length),
                [self.part(Type::Vector, depth)],
            ),
            5 => {
                let contents = of_load(Expr::Load.into(), Property::Contents);
                let carried = list_call(ListFunction::Index, [contents, number(0.0)]);
                of_load(
                    carried,
                    Property::Attribute(AttributeId(Type::Number as u32)),
                )
            }
            6 => {
                let names = ["time".into()].into();
                let values = vec![self.part(Type::Number, depth)];
                let of = Expr::Record { names, values }.into();
                let name = "time".into();
                Expr::Field { of, name }.into()
            }
            _ => {
                let lists = [self.part(Type::List, depth), self.part(Type::List, depth)];
                draw(Distribution::Choice, lists)
            }
        }
    }

    fn steps(&mut self, of: Type) -> Arc<Expr> {
        Arc::new(Expr::Steps(Arc::new(Steps {
            at: [0.0, 1.0, 2.5].map(Time::from_seconds).into(),
            values: (0..3).map(|_| self.dice.sound_value(of)).collect(),
            repeat: self.dice.once_in(2).then(|| Time::from_seconds(3.0)),
        })))
    }
}

fn constant(value: Value) -> Arc<Expr> {
    Expr::Constant(value).into()
}

fn number(number: f64) -> Arc<Expr> {
    constant(Value::Number(number))
}

fn var(of: Type) -> Arc<Expr> {
    Expr::Var(VarRef::One(VarId(of as u32))).into()
}

fn attribute(of: Type) -> Arc<Expr> {
    of_load(
        Expr::Load.into(),
        Property::Attribute(AttributeId(of as u32)),
    )
}

fn of_load(load: Arc<Expr>, property: Property) -> Arc<Expr> {
    Arc::new(Expr::OfLoad {
        load,
        property,
        span: Span::default(),
    })
}

fn operate(operator: Operator, left: Arc<Expr>, right: Arc<Expr>) -> Arc<Expr> {
    Arc::new(Expr::Operate {
        operator,
        left,
        right,
        span: Span::default(),
    })
}

fn call(function: Function, arguments: impl IntoIterator<Item = Arc<Expr>>) -> Arc<Expr> {
    Arc::new(Expr::Call {
        function,
        arguments: arguments.into_iter().collect(),
        span: Span::default(),
    })
}

fn list_call<const N: usize>(function: ListFunction, arguments: [Arc<Expr>; N]) -> Arc<Expr> {
    call(Function::List(function), arguments)
}

fn draw(distribution: Distribution, parameters: impl IntoIterator<Item = Arc<Expr>>) -> Arc<Expr> {
    Arc::new(Expr::Draw {
        distribution,
        parameters: parameters.into_iter().collect(),
        span: Span::default(),
    })
}
